// Block coverage of unmodified libraries, for all the processes of a campaign together.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

#include "harness/execute/coverage/breakpoints.hpp"

namespace atenfuzz {

/// A block begins at a function's entry, a direct branch's target or the instruction after a
/// branch.
class Coverage {
 public:
  /// Counts the blocks of a loaded library too. Throws, with the reason, where that cannot work.
  void add(const Path& library);

  /// From now on this process counts. Any that does not call this runs the libraries as they are,
  /// so no breakpoint has a part in confirming a finding.
  void join();

  /// How many blocks of that library have been reached.
  std::uint64_t blocks(std::size_t library) const { return libraries_[library].reached(); }
  /// Exchanges an empty list for the blocks that this process has been the first to reach since it
  /// last asked. A block has the same number in every run on the same libraries.
  void take_discoveries(std::vector<std::uint64_t>& empty);

  /// Makes every block new again. No process that counts may be running.
  void forget();

 private:
  /// False if the breakpoint there is not one of ours.
  bool on_breakpoint(std::uintptr_t address);

  Disassembler disassembler_;
  std::deque<Breakpoints> libraries_;
  std::vector<std::uint64_t> discoveries_;
  std::mutex busy_;  // for the threads of one call
};

}  // namespace atenfuzz
