#pragma once

#include "audit/binary/flow/step.hpp"

#include <vector>

// A small architecture for tests of the flow analysis, in which each instruction is one step.
namespace flagcost::test::toy {

using binary::Address;
using binary::no_register;
using binary::Register;
using binary::Step;
using Steps = std::vector<Step>;

constexpr Register result = 0;
constexpr Register saved = 1; // a call leaves it alone
constexpr Register sp = 2;
constexpr Register fp = 3;
constexpr Register arg0 = 4;
constexpr Register arg1 = 5;
constexpr Register arg2 = 6;
constexpr Register arg3 = 7;

constexpr binary::CallingConvention convention{.stack_pointer = sp,
                                               .frame_pointer = fp,
                                               .result = result,
                                               .first_arguments = {arg0, arg1, arg2, arg3},
                                               .arguments = 0xf0,
                                               .caller_saved = 0xf1};

// The address of the step with this index.
constexpr Address at(std::size_t index) {
  return 0x1000 + 4 * index;
}

inline Steps program(Steps steps) {
  for (std::size_t index = 0; index < steps.size(); ++index) {
    steps[index].address = at(index);
  }
  return steps;
}

constexpr Step set(Register to, std::int64_t number) {
  return {.number = number, .kind = Step::Kind::constant, .destination = to};
}

constexpr Step add(Register to, Register from, std::int64_t number) {
  return {.number = number, .kind = Step::Kind::add, .destination = to, .source = from};
}

constexpr Step copy(Register to, Register from) {
  return add(to, from, 0);
}

constexpr Step combine(Step::Kind kind, Register to, Register one, Register other) {
  return {.kind = kind, .destination = to, .source = one, .index = other};
}

constexpr Step compare(Register number) {
  return {.kind = Step::Kind::compare, .source = number};
}

constexpr Step load(Register to, Register base, std::int64_t offset, Register index = no_register) {
  return {
      .number = offset, .kind = Step::Kind::load, .destination = to, .base = base, .index = index};
}

constexpr Step store(Register from, Register base, std::int64_t offset) {
  return {.number = offset, .kind = Step::Kind::store, .source = from, .base = base};
}

constexpr Step branch_to(std::size_t index) {
  return {.number = static_cast<std::int64_t>(at(index)), .kind = Step::Kind::branch};
}

constexpr Step jump_to(std::size_t index) {
  return {.number = static_cast<std::int64_t>(at(index)), .kind = Step::Kind::jump};
}

constexpr Step call{.number = 0x9000, .kind = Step::Kind::call};
constexpr Step computed_call{.kind = Step::Kind::call};
constexpr Step computed_jump{.kind = Step::Kind::jump};
constexpr Step leave{.kind = Step::Kind::exit};

} // namespace flagcost::test::toy
