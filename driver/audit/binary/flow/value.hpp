#pragma once

#include "audit/binary/flow/step.hpp"

#include <bit>

namespace flagcost::binary {

// What is known of a register's content at one place in a function.
struct Value {
  enum class Kind : std::uint8_t {
    vague,      // nothing, but the compiler may have known more
    open,       // it comes from outside, and `number` names where
    constant,   // it is `number`
    constants,  // it is one of several
    difference, // it is one value less another
    copied,     // it is part of a structure that is being copied
    frame,      // it is the stack pointer at the function's entry, plus `number`
    in_frame    // it may be an address in the frame, near `number`
  };

  std::int32_t number = 0;
  Kind kind = Kind::vague;
  bool from_argument = false; // it was computed from an argument of the function
  bool was_base = false;      // an address in the frame through which memory has been reached
  bool is_computed = false; // something was added to it; for a difference, a constant is part of it

  // It has no padding, so it compares as one word.
  bool operator==(const Value& other) const {
    return std::bit_cast<std::uint64_t>(*this) == std::bit_cast<std::uint64_t>(other);
  }
  bool is_constant() const { return kind == Kind::constant || kind == Kind::constants; }
  bool points_into_frame() const { return kind >= Kind::frame; }
};

// The value where two paths meet.
inline Value either(const Value& a, const Value& b) {
  using enum Value::Kind;
  Value both{.from_argument = a.from_argument || b.from_argument,
             .was_base = a.was_base || b.was_base,
             .is_computed = (a.is_computed && (a.points_into_frame() || !b.points_into_frame())) ||
                            (b.is_computed && (b.points_into_frame() || !a.points_into_frame()))};
  if (a.kind == b.kind && a.number == b.number) {
    both.kind = a.kind;
    both.number = a.number;
  } else if (a.points_into_frame() || b.points_into_frame()) {
    both.kind = in_frame;
    both.number = (a.points_into_frame() ? a : b).number;
  } else if (a.is_constant() && b.is_constant()) {
    both.kind = constants;
  }
  return both;
}

// Numbers wrap around, as they do in the processor.
inline std::int32_t plus(std::int32_t number, std::int64_t more) {
  return static_cast<std::int32_t>(static_cast<std::uint64_t>(number) +
                                   static_cast<std::uint64_t>(more));
}

// The result of a step that neither reaches memory nor branches.
inline Value result_of(const Step& step, Value source, Value index) {
  using enum Value::Kind;
  const Value unknown{.from_argument = source.from_argument || index.from_argument};
  switch (step.kind) {
  case Step::Kind::constant:
    return {plus(0, step.number), constant};
  case Step::Kind::add:
    if (source.kind == constant || source.kind == frame) {
      source.number = plus(source.number, step.number);
    }
    source.is_computed |=
        (source.kind == in_frame || source.kind == open || source.kind == difference) &&
        step.number != 0;
    source.was_base = false; // the copy has not served as a base yet
    return source;
  case Step::Kind::scale:
    return source.kind == open || source.kind == constants ? source : unknown;
  case Step::Kind::sum:
  case Step::Kind::difference:
    // The large code model adds an offset to the address of the GOT.
    if (source.kind == constant && index.kind == constant && step.kind == Step::Kind::sum) {
      return {plus(plus(source.number, index.number), step.number), constant};
    }
    if (index.points_into_frame() && step.kind == Step::Kind::sum) {
      std::swap(source, index);
    }
    if (!source.points_into_frame() || index.points_into_frame()) {
      return step.kind == Step::Kind::sum ? unknown
                                          : Value{.kind = difference,
                                                  .from_argument = unknown.from_argument,
                                                  .is_computed = source.kind == constant};
    }
    if (index.kind == constant) {
      const std::int64_t number = index.number;
      return {plus(source.number, step.number + (step.kind == Step::Kind::sum ? number : -number)),
              source.kind, false, false, source.is_computed};
    }
    return {.number = plus(source.number, step.number), .kind = in_frame, .is_computed = true};
  case Step::Kind::mask: // of an address, it makes a multiple of some alignment
    source.number &= plus(0, step.number);
    return source.points_into_frame() && step.number < 0 ? source : unknown;
  case Step::Kind::choose:
    return either(source, index);
  default:
    return unknown;
  }
}

} // namespace flagcost::binary
