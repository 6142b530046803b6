#pragma once

#include "audit/x86/instruction.hpp"

// The instruction sequences that compilers and assemblers emit for mitigations. An index names the
// instruction that the sequence is about.
namespace flagcost::audit {

inline bool fence_precedes(Code code, std::size_t index) {
  return at(code, index - 1).op == Op::lfence;
}

inline bool fence_follows(Code code, std::size_t index) {
  return at(code, index + 1).op == Op::lfence;
}

// A store, an explicit load, or the first of a run of conditional jumps. It is asked of every
// instruction, so it avoids branches.
inline bool has_side_effect(Code code, std::size_t index) {
  const Instruction& one = code[index];
  const auto bit = [](bool condition) { return static_cast<unsigned>(condition); };
  return (bit(one.stores) | (bit(one.has_memory) & bit(one.load != Load::none)) |
          (bit(one.op == Op::conditional_jump) &
           bit(at(code, index - 1).op != Op::conditional_jump))) != 0;
}

// The memory operand is (%rsp).
bool is_top_of_stack(const Instruction& instruction);
// The bytes by which a constant sub, add or lea moves the stack pointer down; otherwise 0.
std::int64_t stack_growth(const Instruction& instruction);

// mov %reg,(%rsp), which before a ret makes that an indirect jump.
bool replaces_return_address(const Instruction& instruction);
// The ret at this index follows such a mov, or a push of a register.
bool is_disguised_jump(Code code, std::size_t index);
// shl $0, or $0 or not on (%rsp).
bool rewrites_return_address(const Instruction& instruction);
// Such a rewrite; lfence; ret. A fence alone is no use: ret loads its target after it.
bool is_fenced_return(Code code, std::size_t index);
// pop %reg; lfence; jmp *%reg, where the index is that of the jump.
bool is_popped_return(Code code, std::size_t index);
// The load at this index is part of one of these two ways to return.
bool guards_return(Code code, std::size_t index);
// mov %fs:0,%rax as the linker writes it in place of a call to __tls_get_addr.
bool is_relaxed_tls_access(Code code, std::size_t index);
// An indirect jump through the table of a switch.
bool is_switch_jump(Code code, std::size_t index);

bool reads_canary(const Instruction& instruction);
// The trap that a failed check of -fsanitize=cfi jumps to.
bool is_cfi_trap(const Instruction& instruction);
// shl $47,%reg ... or %reg,%rsp: speculative load hardening passes its state on.
bool merges_speculation_state(Code code, std::size_t index);
// The load's address comes from a general register, not from the frame or a constant.
bool loads_through_pointer(const Instruction& instruction);

// Whether the code writes a caller-saved register that cannot hold a result.
bool uses_scratch_registers(Code code);
// Whether it clears such a register just before the return at this index.
bool clears_scratch_registers(Code code, std::size_t index);

struct DependentAccess {
  std::size_t load = 0;
  bool fenced = false;
};

// Loads whose result addresses memory before any branch, and whether a fence lies in between.
std::vector<DependentAccess> dependent_accesses(Code code);

} // namespace flagcost::audit
