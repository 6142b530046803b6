#pragma once

#include "binary/arch/x86/instruction.hpp"

// The instruction sequences that compilers and assemblers emit for mitigations. An index names the
// instruction that the sequence is about.
namespace flagcost::binary::x86 {

inline bool fence_precedes(Code code, std::size_t index) {
  return at(code, index - 1).op == Op::lfence;
}

inline bool fence_follows(Code code, std::size_t index) {
  return at(code, index + 1).op == Op::lfence;
}

// Whether this is a call that a trap for speculation follows, so that a thunk may start here.
inline bool may_start_thunk(Code code, std::size_t index) {
  const Op next = at(code, index + 1).op;
  return code[index].op == Op::call &&
         (next == Op::pause || next == Op::lfence || next == Op::int3);
}

// Whether the instruction loads from %fs:offset.
bool reads_thread_word(const Instruction& instruction, std::int32_t offset);
// Whether it loads from an address in a general register, and not from the frame or a fixed place.
bool loads_through_pointer(const Instruction& instruction);
// The bytes by which a constant sub, add or lea moves the stack pointer down, and otherwise 0.
std::int64_t stack_growth(const Instruction& instruction);

// Matches mov %reg,(%rsp), which turns a following ret into an indirect jump.
bool replaces_return_address(const Instruction& instruction);
// Whether the ret at this index follows such a mov, or the push of a register.
bool is_disguised_jump(Code code, std::size_t index);
// Matches `shl $0`, `or $0` and `not` on (%rsp), which load the return address and store it again.
bool rewrites_return_address(const Instruction& instruction);
// Matches such a rewrite; lfence; ret. A fence alone is no use, as ret loads its target after it.
bool is_fenced_return(Code code, std::size_t index);
// Matches pop %reg; lfence; jmp *%reg. The index is that of the jump.
bool is_popped_return(Code code, std::size_t index);
// Whether the load at this index is part of one of these two ways to return.
bool guards_return(Code code, std::size_t index);

} // namespace flagcost::binary::x86
