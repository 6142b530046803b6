#include "audit/binary/arch/x86/reader.hpp"

// Translates instructions into the neutral steps along which values are followed.
namespace flagcost::binary::x86 {
namespace {

constexpr RegSet unfollowed = set_of(Reg::rip, Reg::other, Reg::none);

constexpr Register number_of(Reg reg) {
  return has(unfollowed, reg) ? no_register : static_cast<Register>(reg);
}

constexpr Register stack_pointer = number_of(Reg::rsp);

Step transfer_step(const Instruction& one) {
  using enum Step::Kind;
  constexpr std::array kinds{call, jump, branch, call, jump, exit}; // in the order of Op
  // A jump through the GOT is a tail call, like one to its stub.
  return {.address = one.address,
          .number = static_cast<std::int64_t>(one.target),
          .kind = one.is_transfer() ? kinds.at(static_cast<std::size_t>(one.op)) : exit};
}

void describe_address(const Instruction& one, Step& step) {
  step.source = number_of(one.base);
  step.index = number_of(one.index);
  step.number = one.displacement;
  if (one.base == Reg::rip) {
    step.kind = Step::Kind::constant;
    step.number = static_cast<std::int64_t>(one.target);
  } else if (one.index == Reg::none) {
    step.kind = Step::Kind::add;
  } else if (one.base == Reg::none || one.base == one.index) {
    step.kind = Step::Kind::scale;
    step.source = step.index;
  } else {
    step.kind = Step::Kind::sum;
  }
}

void describe_access(const Instruction& one, Step& step) {
  step.kind = one.stores ? Step::Kind::store : Step::Kind::load;
  step.base = number_of(one.base);
  step.index = number_of(one.index);
  step.number = one.displacement;
  step.size = one.width;
  // Only a plain move gives the register what is in memory.
  if (one.effect != Step::Kind::add && one.effect != Step::Kind::scale) {
    step.clobbers |= only(std::exchange(step.destination, no_register));
  }
}

void describe_arithmetic(const Instruction& one, Step& step) {
  using enum Step::Kind;
  step.index = number_of(one.first_source);
  step.number = one.effect == difference ? -one.immediate : one.immediate;
  // Some short forms leave the accumulator unnamed.
  if (one.source == Reg::none && one.effect == compare) {
    step.source = number_of(Reg::rax);
  }
  if (one.effect == constant) {
    step.kind = one.source == one.first_source ? constant : other;
  } else if ((one.effect == add && one.has_immediate) ||
             (one.op == Op::bit_or && one.immediate == -1)) { // that is shorter than a move
    step.kind = constant;
  } else if ((one.effect == sum || one.effect == difference) && one.has_immediate) {
    step.kind = add;
  } else if (one.effect == difference) {
    std::swap(step.source, step.index);
  }
}

void add_transfer(const Instruction& one, std::string_view callee, std::vector<Step>& steps) {
  // Arithmetic sets the flags too, so a branch may test its result.
  if (one.op == Op::conditional_jump && !steps.empty() &&
      steps.back().kind != Step::Kind::compare && steps.back().destination != stack_pointer) {
    steps.push_back(
        {.address = one.address, .kind = Step::Kind::compare, .source = steps.back().destination});
  }
  steps.push_back(transfer_step(one));
  steps.back().source = returns_first_argument(callee) ? number_of(Reg::rdi) : no_register;
}

void add_operation(const Instruction& one, const Instruction& previous, std::vector<Step>& steps) {
  Step step{.address = one.address,
            .clobbers = one.writes & ~unfollowed & ~set_of(one.destination),
            .kind = one.effect,
            .destination = number_of(one.destination),
            .source = number_of(one.source)};
  if (one.op == Op::push || one.op == Op::pop) {
    const bool pushes = one.op == Op::push;
    step.kind = pushes ? Step::Kind::store : Step::Kind::other;
    step.base = stack_pointer;
    step.size = 0; // compilers also push any register just to make room
    if (!pushes && previous.op == Op::push &&
        previous.has_immediate) { // clang -Oz moves a constant so
      step.kind = Step::Kind::constant;
      step.number = previous.immediate;
    }
    steps.push_back(step);
    step = {one.address, pushes ? -8 : 8, 0, Step::Kind::add, stack_pointer, stack_pointer};
  } else if (one.op == Op::lea) {
    describe_address(one, step);
  } else if (one.has_memory) {
    if (one.effect == Step::Kind::compare) {
      steps.push_back(step);
    }
    describe_access(one, step);
  } else if (one.destination == Reg::none && has(one.writes, Reg::rdi)) { // movs or stos
    step.kind = Step::Kind::load;
    steps.push_back({.address = one.address, .kind = step.kind, .base = number_of(Reg::rdi)});
    step.base = has(one.writes, Reg::rsi) ? number_of(Reg::rsi) : no_register;
  } else {
    describe_arithmetic(one, step);
  }
  steps.push_back(step);
}

} // namespace

const CallingConvention convention{.stack_pointer = stack_pointer,
                                   .frame_pointer = number_of(Reg::rbp),
                                   .result = number_of(Reg::rax),
                                   .first_arguments = {number_of(Reg::rdi), number_of(Reg::rsi),
                                                       number_of(Reg::rdx), number_of(Reg::rcx)},
                                   .arguments = argument_registers | vector_arguments,
                                   .caller_saved = caller_saved_registers | vector_arguments};

Step target_of(const Instruction& branch, Reg through) {
  if (!branch.has_memory) {
    const Register holder = number_of(branch.is_indirect_branch() ? branch.source : through);
    return {.kind = Step::Kind::add, .source = holder};
  }
  return {.number = branch.displacement,
          .kind = Step::Kind::load,
          .base = number_of(branch.base),
          .index = number_of(branch.index)};
}

void Reader::translate_to_steps(Address end) {
  _steps.clear();
  _steps.reserve(2 * _body.code.size());
  for (std::size_t index = 0; index < _body.code.size() && _body.code[index].address < end;
       ++index) {
    const Instruction& one = _body.code[index];
    const std::string_view callee = one.is_call() ? _body.name_used_at(one.address) : "";
    if (names_tracing_hook(callee) && (one.op == Op::call || one.base == Reg::rip)) {
      continue;
    }
    if (one.is_transfer() || one.ends_flow()) {
      add_transfer(one, callee, _steps);
    } else if (one.op != Op::nop && one.op != Op::int3) {
      add_operation(one, at(_body.code, index - 1), _steps);
    }
  }
}

Flow Reader::follow_values(Address end) {
  translate_to_steps(end);
  const bool is_whole = _body.code.empty() || _body.code.back().address < end;
  return follow(_steps, convention, is_whole ? Extent::whole : Extent::start);
}

} // namespace flagcost::binary::x86
