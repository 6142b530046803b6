#pragma once

#include "audit/binary/binary.hpp"

// What instructions do to registers and memory, in terms that hold on every architecture.
namespace flagcost::binary {

// Each architecture numbers the registers that it wants followed, from 0 up. The highest must be
// one for arguments, since paths are joined only up to that one.
using Register = std::uint8_t;
constexpr Register no_register = 40;

using Registers = std::uint64_t;

constexpr Registers only(Register number) {
  return Registers{1} << number;
}

// An instruction is one step or a few. A push, for example, is an addition and a store.
struct Step {
  enum class Kind : std::uint8_t {
    other,      // the destination gets some value that depends on `source` and `index`
    constant,   // destination = number
    add,        // destination = source + number
    scale,      // destination = source, multiplied or widened
    sum,        // destination = source + index + number, where the index may be scaled
    difference, // destination = source - index
    mask,       // destination = source & number
    choose,     // destination = source or index
    compare,    // tests source and index
    load,       // destination = what is at base + index + number
    store,      // what is at base + index + number = source
    // The kinds from here on end a block. `number` is the target, or 0 if that is computed. A
    // call has a `source` if it returns what that register holds.
    call,
    branch, // it may jump or go on
    jump,
    exit
  };

  Address address = 0;
  std::int64_t number = 0;
  Registers clobbers = 0; // further registers that it writes
  Kind kind = Kind::other;
  Register destination = no_register;
  Register source = no_register;
  Register base = no_register;
  Register index = no_register;
  std::uint8_t size = 8; // the bytes that it loads or stores

  // Whether a load or store computes with what is in memory, as x86's `add` can, and is no move.
  bool also_computes() const {
    return (kind == Kind::load || kind == Kind::store) && clobbers != 0;
  }
  // Whether it would turn an address into another one.
  bool moves_address() const {
    return kind == Kind::sum || kind == Kind::difference || (kind == Kind::add && number != 0);
  }
  Address target() const { return static_cast<Address>(number); }
};

// The index of the step that this one jumps to, if it is a direct jump or branch within `steps`.
// An instruction such as nop may have no step, so a jump to it leads to the next one that has.
inline std::optional<std::size_t> target_of_jump(std::span<const Step> steps, const Step& step) {
  if ((step.kind != Step::Kind::jump && step.kind != Step::Kind::branch) || step.number == 0 ||
      step.target() < steps.front().address || step.target() > steps.back().address) {
    return std::nullopt;
  }
  // Unlike std::lower_bound, this has no branch that the processor would have to guess.
  std::size_t first = 0;
  for (std::size_t count = steps.size(); count > 1; count -= count / 2) {
    first += steps[first + count / 2 - 1].address < step.target() ? count / 2 : 0;
  }
  return first;
}

struct CallingConvention {
  Register stack_pointer = 0;
  Register frame_pointer = 0;
  Register result = 0;
  std::array<Register, 4> first_arguments{};
  Registers arguments = 0; // all that can hold one, vector registers too
  Registers caller_saved = 0;
  // A large argument is copied within the frame, and the address of the copy is passed.
  bool passes_copies = false;
};

} // namespace flagcost::binary
