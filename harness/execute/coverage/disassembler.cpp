#include "harness/execute/coverage/disassembler.hpp"

#include <capstone/capstone.h>

#include <algorithm>

#include "harness/support/error.hpp"

namespace atenfuzz {

Disassembler::Disassembler() {
  if (const cs_err error = cs_open(CS_ARCH_X86, CS_MODE_64, &capstone_); error != CS_ERR_OK) {
    throw Error("cannot start Capstone: {}", cs_strerror(error));
  }
  cs_option(capstone_, CS_OPT_DETAIL, CS_OPT_ON);
  instruction_ = cs_malloc(capstone_);
}

Disassembler::~Disassembler() {
  cs_free(instruction_, 1);
  cs_close(&capstone_);
}

std::span<const std::uint32_t> Disassembler::blocks(std::span<const std::uint8_t> code,
                                                    MachineCode::Function function) {
  instructions_.clear();
  blocks_.clear();
  const std::uint8_t* next = &code[function.begin];
  std::size_t left = function.end - function.begin;
  std::uint64_t offset = function.begin;
  while (cs_disasm_iter(capstone_, &next, &left, &offset, instruction_)) {
    instructions_.push_back(instruction_->address);
    if (!cs_insn_group(capstone_, instruction_, CS_GRP_JUMP)) continue;
    if (left > 0) blocks_.push_back(offset);
    const cs_x86_op& target = instruction_->detail->x86.operands[0];
    if (target.type == X86_OP_IMM && target.imm >= 0 && target.imm < std::ssize(code)) {
      blocks_.push_back(target.imm);
    }
  }
  // A breakpoint anywhere but at the start of an instruction would change what the code does. If
  // the function did not decode to its end, it may hold data, whose "branches" lead anywhere.
  std::erase_if(blocks_, [&](std::uint32_t block) {
    const bool is_inside = block >= function.begin && block < function.end;
    return is_inside ? !std::ranges::binary_search(instructions_, block) : left > 0;
  });
  return blocks_;
}

}  // namespace atenfuzz
