#pragma once

#include "audit/binary/flow/step.hpp"

namespace flagcost::binary::x86 {

// The general registers of any width, in the order of their encoding. The eight vector registers
// that can hold arguments come last.
enum class Reg : std::uint8_t {
  rax,
  rcx,
  rdx,
  rbx,
  rsp,
  rbp,
  rsi,
  rdi,
  r8,
  r9,
  r10,
  r11,
  r12,
  r13,
  r14,
  r15,
  rip,
  other,
  none,
  xmm0
};

using RegSet = std::uint32_t;

template <typename... Regs>
constexpr RegSet set_of(Regs... regs) {
  return ((RegSet{1} << static_cast<unsigned>(regs)) | ...);
}

constexpr bool has(RegSet set, Reg reg) {
  return (set & set_of(reg)) != 0;
}

constexpr bool is_vector(Reg reg) {
  return reg == Reg::other || reg >= Reg::xmm0;
}

constexpr RegSet vector_arguments = RegSet{0xff} << static_cast<unsigned>(Reg::xmm0);
constexpr RegSet argument_registers =
    set_of(Reg::rdi, Reg::rsi, Reg::rdx, Reg::rcx, Reg::r8, Reg::r9);
constexpr RegSet caller_saved_registers = argument_registers | set_of(Reg::rax, Reg::r10, Reg::r11);

// The operations that some mitigation is made of. The control transfers come first.
enum class Op : std::uint8_t {
  call,
  jump,
  conditional_jump,
  indirect_call,
  indirect_jump,
  ret,
  other,
  undecoded,
  nop,
  int3,
  halt,
  ud1,
  lfence,
  pause,
  endbr,
  push,
  pop,
  mov,
  lea,
  add,
  sub,
  cmp,
  bit_or,
  byte_or, // gcc 16 probes the stack with it, but it is too narrow to guard a return
  bit_xor,
  bit_not,
  shl
};

enum class Load : std::uint8_t {
  none,
  fenceable,  // gas puts a fence after it
  repeated,   // rep cmps or rep scas: it branches on what it loads before any fence can follow
  unfenceable // it reads memory, but gas does not treat it as a load
};

// As much of one instruction as the mitigations need.
struct Instruction {
  Address address = 0;
  Address target = 0; // where a direct branch, or a memory operand relative to rip, leads
  std::int64_t immediate = 0;
  std::int32_t displacement = 0;
  RegSet writes = 0;
  std::uint8_t size = 1;
  std::uint8_t width = 8; // the bytes that it moves, or 1 if it loads a byte
  Op op = Op::undecoded;
  Load load = Load::none;
  Step::Kind effect = Step::Kind::other; // before its operands are considered
  Reg destination = Reg::none;
  Reg source = Reg::none;       // the last register that it reads, outside its memory operand
  Reg first_source = Reg::none; // the one before that
  Reg base = Reg::none;
  Reg index = Reg::none;
  bool has_memory = false;
  bool has_immediate = false;
  bool stores = false;
  bool thread_local_memory = false;
  bool locked = false;
  bool is_packed = false; // it computes on several numbers at once

  bool operator==(const Instruction&) const = default;
  Address end() const { return address + size; }
  bool is_transfer() const { return op <= Op::ret; }
  bool is_direct_branch() const { return op <= Op::conditional_jump; }
  bool is_indirect_branch() const { return op == Op::indirect_call || op == Op::indirect_jump; }
  bool is_call() const { return op == Op::call || op == Op::indirect_call; }
  // Whether execution never goes on to the next instruction.
  bool ends_flow() const {
    return op == Op::jump || op == Op::indirect_jump || op == Op::ret || op == Op::halt ||
           op == Op::ud1;
  }
};

using Code = std::span<const Instruction>;

// An index beyond either end gives an instruction that matches no pattern.
inline const Instruction& at(Code code, std::size_t index) {
  static constexpr Instruction nothing;
  return index < code.size() ? code[index] : nothing;
}

// The instruction sequences that compilers and assemblers emit for mitigations. An index names the
// instruction that the sequence is about.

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

// Whether the instruction loads from %fs:offset, or in the kernel from %gs:offset.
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
