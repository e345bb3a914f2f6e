// A copy of a library's code with a breakpoint on each block that no process has reached yet.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "harness/execute/coverage/disassembler.hpp"
#include "harness/execute/sandbox/shared.hpp"

namespace atenfuzz {

/// The copy is shared with every process that is forked later, so a breakpoint fires once in a
/// whole campaign, and reached code runs at full speed. At first only the functions' entries have
/// one; a function's other blocks get theirs when it is first entered.
class Breakpoints {
 public:
  enum class Hit : std::uint8_t {
    NotOurs,
    Again,  // another process was first
    First,
  };

  /// Throws if the system forbids running such a copy.
  explicit Breakpoints(const Path& library);
  Breakpoints(const Breakpoints&) = delete;
  Breakpoints& operator=(const Breakpoints&) = delete;
  ~Breakpoints();

  /// Makes this process run the copy in place of the library's own code.
  void install() const;

  std::uintptr_t address() const { return code_.address(); }

  /// Removes the breakpoint that has fired.
  Hit spend(std::uint64_t offset, Disassembler& disassembler);
  std::uint64_t reached() const { return *reached_count_; }
  /// Puts the spent ones back.
  void rearm();

 private:
  void* map_for_running(void* where) const;
  void arm(std::uint32_t offset);

  MachineCode code_;
  Descriptor file_;
  std::size_t lead_;  // in the file, before the code
  std::span<std::uint8_t> copy_;
  Shared<std::atomic<std::uint8_t>> reached_;  // a bit for each byte of code
  Shared<std::atomic<std::uint64_t>> reached_count_;
  Shared<std::atomic<bool>> entered_;  // for each function
};

}  // namespace atenfuzz
