#pragma once

#include "audit/binary/flow/step.hpp"

// Follows addresses and lengths through a function, along its branches.
namespace flagcost::binary {

struct Argument {
  enum class Kind : std::uint8_t {
    unknown,    // the compiler may have known its bounds
    unbounded,  // it comes from outside, and the function never tests it
    tested,     // it comes from outside, and the function compares it with something
    constant,   // `value` holds it
    constants,  // it is one of several
    difference, // it is one value less another
    frame,      // a fixed place in the function's frame
    in_frame    // it may be some place in the frame
  };
  Kind kind = Kind::unknown;
  Address value = 0; // of one from outside, it is the same for all that have the same source
  bool is_parameter = false; // the function was given it
  Address made_at = 0;       // the load or call that it comes from, if it is from outside
  bool is_offset = false;    // a constant was added to that, or is part of the difference
};

// A call or a tail call.
struct Call {
  Address address = 0;
  std::array<Argument, 4> arguments; // the first ones that are no floating-point numbers
};

// A use of an address in the frame, other than to reach a fixed slot.
struct Exposure {
  enum class Kind : std::uint8_t {
    passed,
    stored,
    indexed,
    chosen // memory is reached through a pointer that is this address on some paths
  };
  Address address = 0; // of the instruction
  std::int32_t offset = 0;
  Kind kind = Kind::passed;
  // The function reaches memory through this address, so it may serve only for that.
  bool may_be_scratch = false;
  // The slot is filled from an argument, as that of a parameter would be.
  bool may_be_parameter = false;
  // It is filled from elsewhere in memory, as the copy of a large argument would be.
  bool may_be_copy = false;
  bool reaches_bytes = false; // it is indexed, a byte at a time
  // Its bytes are indexed, and it is also loaded or stored whole, as a number would be.
  bool may_be_scalar = false;
};

struct Flow {
  std::vector<Call> calls;         // sorted by address
  std::vector<Exposure> exposures; // sorted by address
  bool passes_copies = false;      // as in CallingConvention

  const Call* call_at(Address address) const { return find_sorted(calls, address, &Call::address); }
};

// Whether the steps are all of a function, or only its start.
enum class Extent : std::uint8_t { whole, start };

Flow follow(std::span<const Step> steps, const CallingConvention& convention, Extent extent);

} // namespace flagcost::binary
