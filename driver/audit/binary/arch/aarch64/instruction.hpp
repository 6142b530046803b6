#pragma once

#include "audit/binary/flow/step.hpp"

namespace flagcost::binary::aarch64 {

using Word = std::uint32_t;
constexpr std::size_t word_size = sizeof(Word);

// x0 to x30 have their own numbers. Eight more stand for the vector registers, each for
// one that can hold an argument and for three others.
constexpr Register frame_pointer = 29;
constexpr Register link_register = 30;
constexpr Register stack_pointer = 31;
constexpr Register first_vector = 32;

// Instructions without operands.
constexpr Word nop = 0xd503'201f;
constexpr Word bti_c = 0xd503'245f;
constexpr Word bti_j = 0xd503'249f;
constexpr Word bti_jc = 0xd503'24df;
constexpr Word paciasp = 0xd503'233f;
constexpr Word pacibsp = 0xd503'237f;
constexpr Word dsb_sy = 0xd503'3f9f;
constexpr Word isb = 0xd503'3fdf;
constexpr Word sb = 0xd503'30ff;
constexpr Word jumps_through_x16 = 0xd61f'0200;

// The control transfers come first.
enum class Op : std::uint8_t {
  call,
  jump,
  conditional_jump,
  indirect_call,
  indirect_jump,
  ret,
  trap,
  other,
  authenticate, // it checks the signature of the link register
  address,      // adr
  page,         // adrp
  literal,      // a load from a place near the code
  data,
  undecoded
};

struct Instruction {
  Address address = 0;
  Address target = 0; // of a direct branch, adr, adrp or a literal load
  Word word = 0;
  std::uint32_t first_step = 0; // into Body::steps
  Op op = Op::other;

  bool is_direct_branch() const { return op <= Op::conditional_jump; }
  bool is_call() const { return op == Op::call || op == Op::indirect_call; }
  bool ends_flow() const { return op == Op::jump || (op >= Op::indirect_jump && op <= Op::trap); }
};

// The `count` bits from bit `lowest` up.
constexpr Word bits(Word word, unsigned lowest, unsigned count) {
  return (word >> lowest) & ((Word{1} << count) - 1);
}

constexpr std::int64_t signed_bits(Word word, unsigned lowest, unsigned count) {
  return static_cast<std::int32_t>(word << (32 - lowest - count)) >> (32 - count);
}

// Whether this is retaa or retab.
constexpr bool is_authenticated_return(Word word) {
  return (word & 0xffff'fbff) == 0xd65f'0bff;
}

// Whether this is the trap of a failed kCFI check: brk #0x8000, plus the numbers of two registers.
constexpr bool is_kcfi_trap(Word word) {
  return (word & 0xffff'801f) == 0xd430'0000;
}

// Adds at least one step to `steps`. Every instruction has the same length, and few bits tell its
// class, so this is many times as fast as a full disassembler. It knows a word to be no instruction
// only if it lies in a class that Arm has left empty.
Instruction decode(Word word, Address address, std::vector<Step>& steps);

} // namespace flagcost::binary::aarch64
