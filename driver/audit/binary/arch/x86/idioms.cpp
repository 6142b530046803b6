#include "audit/binary/arch/x86/instruction.hpp"

namespace flagcost::binary::x86 {
namespace {

bool is_top_of_stack(const Instruction& instruction) {
  return instruction.base == Reg::rsp && instruction.index == Reg::none &&
         instruction.displacement == 0;
}

} // namespace

bool reads_thread_word(const Instruction& instruction, std::int32_t offset) {
  return instruction.thread_local_memory && instruction.base == Reg::none &&
         instruction.index == Reg::none && instruction.displacement == offset &&
         instruction.load != Load::none;
}

std::int64_t stack_growth(const Instruction& instruction) {
  if (instruction.destination != Reg::rsp) {
    return 0;
  }
  if (instruction.op == Op::lea && instruction.base == Reg::rsp && instruction.index == Reg::none) {
    return -std::int64_t{instruction.displacement};
  }
  if (instruction.op == Op::add) {
    return -instruction.immediate;
  }
  return instruction.op == Op::sub ? instruction.immediate : 0;
}

bool replaces_return_address(const Instruction& instruction) {
  return instruction.op == Op::mov && instruction.stores && is_top_of_stack(instruction) &&
         !instruction.has_immediate;
}

bool is_disguised_jump(Code code, std::size_t index) {
  const Instruction& before = at(code, index - (is_fenced_return(code, index) ? 3 : 1));
  return replaces_return_address(before) || (before.op == Op::push && !before.has_immediate);
}

bool rewrites_return_address(const Instruction& instruction) {
  const bool neutral = (instruction.op == Op::shl || instruction.op == Op::bit_or) &&
                       instruction.has_immediate && instruction.immediate == 0;
  return (neutral || instruction.op == Op::bit_not) && is_top_of_stack(instruction) &&
         !instruction.locked;
}

bool is_fenced_return(Code code, std::size_t index) {
  return fence_precedes(code, index) && rewrites_return_address(at(code, index - 2));
}

bool is_popped_return(Code code, std::size_t index) {
  const Instruction& jump = at(code, index);
  if (jump.op != Op::indirect_jump || jump.has_memory || !fence_precedes(code, index)) {
    return false;
  }
  const Instruction& pop = at(code, index - (fence_precedes(code, index - 1) ? 3 : 2));
  return pop.op == Op::pop && pop.destination == jump.source;
}

bool guards_return(Code code, std::size_t index) {
  if (!fence_follows(code, index) && !fence_follows(code, index + 1)) {
    return false;
  }
  if (code[index].op == Op::pop) {
    return is_popped_return(code, index + 2);
  }
  // -mlfence-before-ret=not inverts the address twice, and one fence follows both.
  const bool first_of_two = code[index].op == Op::bit_not && at(code, index + 1).op == Op::bit_not;
  const std::size_t exit = index + (first_of_two ? 3 : 2);
  return at(code, exit).op == Op::ret && is_fenced_return(code, exit) &&
         rewrites_return_address(code[index]);
}

bool loads_through_pointer(const Instruction& instruction) {
  constexpr RegSet fixed = set_of(Reg::rsp, Reg::rbp, Reg::rip, Reg::none);
  return instruction.load != Load::none && !has(fixed, instruction.base) &&
         !instruction.thread_local_memory;
}

} // namespace flagcost::binary::x86
