#pragma once

#include "audit/x86/instruction.hpp"

#include <optional>

namespace flagcost::audit {

// A call that is handed the address of something in the caller's frame.
struct Escape {
  std::size_t call = 0;
  bool as_first_argument = false;
  // The slot is filled from a register, as that of a parameter would be.
  bool may_be_parameter = false;
};

// What a function does with its stack frame.
struct StackUse {
  bool has_frame = false; // it pushes or moves the stack pointer
  bool has_frame_pointer = false;
  // It realigns the stack, or grows it again in its body, for alloca or to push arguments.
  bool has_uneven_frame = false;
  bool addresses_frame = false; // it indexes its frame or computes an address in it
  bool probes = false;
  std::optional<std::size_t> large_step;    // a constant one of more than a page
  std::optional<std::size_t> variable_step; // alloca or a variable-length array
  std::vector<Escape> escapes;
};

// Follows the instructions in the order of their addresses. It misses uses rather than invent them.
StackUse stack_use_of(Code code);

} // namespace flagcost::audit
