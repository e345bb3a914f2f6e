// Finds the blocks of an x86-64 function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "harness/execute/coverage/machine_code.hpp"

struct cs_insn;  // NOLINT(readability-identifier-naming): it is Capstone's

namespace atenfuzz {

class Disassembler {
 public:
  Disassembler();
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;
  ~Disassembler();

  /// The target of each direct branch and the instruction after each branch, some more than once.
  /// A call is no branch. The result lasts until the next call.
  std::span<const std::uint32_t> blocks(std::span<const std::uint8_t> code,
                                        MachineCode::Function function);

 private:
  std::size_t capstone_ = 0;
  cs_insn* instruction_ = nullptr;
  std::vector<std::uint32_t> instructions_;
  std::vector<std::uint32_t> blocks_;
};

}  // namespace atenfuzz
