#pragma once

#include "binary/binary.hpp"

namespace flagcost::binary::x86 {

// The general registers of any width, in the order of their encoding.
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
  none
};

using RegSet = std::uint32_t;

template <typename... Regs>
constexpr RegSet set_of(Regs... regs) {
  return ((RegSet{1} << static_cast<unsigned>(regs)) | ...);
}

constexpr bool has(RegSet set, Reg reg) {
  return (set & set_of(reg)) != 0;
}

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
  bit_xor,
  bit_not,
  shl
};

enum class Load : std::uint8_t {
  none,
  fenceable,  // gas puts a fence after it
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
  Op op = Op::undecoded;
  Load load = Load::none;
  Reg destination = Reg::none;
  Reg source = Reg::none; // the last register that it reads, outside its memory operand
  Reg base = Reg::none;
  Reg index = Reg::none;
  bool has_memory = false;
  bool has_immediate = false;
  bool stores = false;
  bool thread_local_memory = false;
  bool locked = false;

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

} // namespace flagcost::binary::x86
