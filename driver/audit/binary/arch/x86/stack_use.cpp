#include "audit/binary/arch/x86/reader.hpp"

namespace flagcost::binary::x86 {
namespace {

constexpr std::int64_t page_size = 4096;

bool touches_stack(const Instruction& instruction) {
  return (set_of(instruction.base, instruction.source) & set_of(Reg::rsp, Reg::rbp)) != 0;
}

bool subtracts_register(const Instruction& instruction) {
  return instruction.op == Op::sub && !instruction.has_immediate;
}

// Matches gcc's `sub %reg,%rsp`, and clang's `mov %rsp,%a; sub %reg,%a; mov %a,%rsp`. clang makes
// room in the same way for an alloca of constant size, which counts if it is more than a page.
bool is_variable_step(Code code, std::size_t index) {
  if (code[index].op != Op::mov || code[index].has_memory) {
    return subtracts_register(code[index]);
  }
  Reg holder = code[index].source;
  std::int64_t growth = 0;
  for (std::size_t back = 1; back <= std::min<std::size_t>(index, 12) && holder != Reg::rsp;
       ++back) {
    const Instruction& earlier = code[index - back];
    if (!has(earlier.writes, holder)) {
      continue;
    }
    if (earlier.has_immediate) {
      growth += earlier.op == Op::sub ? earlier.immediate : 0;
      growth -= earlier.op == Op::add ? earlier.immediate : 0;
    } else if (earlier.op == Op::lea && earlier.index == Reg::none) {
      growth -= earlier.displacement;
      holder = earlier.base;
    } else if (earlier.op == Op::mov && earlier.source == Reg::rsp && !earlier.has_memory) {
      holder = Reg::rsp;
    } else {
      return holder == code[index].source && subtracts_register(earlier);
    }
  }
  return holder == Reg::rsp && growth > page_size;
}

// The next or previous instruction that is not a fence.
std::size_t beside(Code code, std::size_t index, int direction) {
  const auto step = static_cast<std::size_t>(direction);
  return at(code, index + step).op == Op::lfence ? index + 2 * step : index + step;
}

// A probe is a write of zero to the stack, next to a step of the stack pointer.
bool is_probe(Code code, std::size_t index) {
  const Instruction& probe = code[index];
  if (probe.base != Reg::rsp || !probe.stores || !probe.has_immediate || probe.immediate != 0 ||
      probe.locked) {
    return false;
  }
  const Instruction& before = at(code, beside(code, index, -1));
  const Instruction& after = at(code, beside(code, index, 1));
  if (probe.op == Op::bit_or || probe.op == Op::byte_or || probe.op == Op::bit_xor) {
    return probe.index != Reg::none || stack_growth(before) > 0 || stack_growth(after) > 0;
  }
  // An ordinary store of zero may follow a frame of one page, but no further step follows it.
  return probe.op == Op::mov && stack_growth(before) == page_size &&
         (stack_growth(after) > 0 || after.op == Op::cmp || after.op == Op::push);
}

// Before version 1.21, Go makes its frame, saves the frame pointer in the top word, and points to
// that. The index is that of the last step.
bool sets_frame_pointer_by_lea(Code code, std::size_t index) {
  const Instruction& save = at(code, index - 1);
  const std::int64_t top = stack_growth(at(code, index - 2)) - 8;
  return code[index].op == Op::lea && code[index].destination == Reg::rbp && save.stores &&
         save.source == Reg::rbp && save.base == Reg::rsp && save.displacement == top &&
         code[index].displacement == top;
}

// Old versions of gcc write `rep ret` where a branch leads to a return. OpenSSL's assembly, which
// other libraries use too, has it for every return.
bool is_needless_long_return(Code code, std::size_t index) {
  const Instruction& before = at(code, index - 1);
  return code[index].op == Op::ret && code[index].size == 2 &&
         (before.op == Op::pop || before.destination == Reg::rsp) &&
         !find_by(code, code[index].address, &Instruction::target);
}

// Follows the instructions in the order of their addresses, and not along the branches.
class StackTracker {
public:
  explicit StackTracker(Code code) : _code(code) {}

  StackUse run() {
    for (std::size_t i = 0; i < _code.size(); ++i) {
      const Instruction& instruction = _code[i];
      if (instruction.is_transfer()) {
        _past_prologue |= _use.has_frame_pointer;
        _use.is_hand_written |= is_needless_long_return(_code, i);
      } else if (instruction.op == Op::push) {
        grow();
        _saved_frame_pointer |= instruction.source == Reg::rbp;
      } else if (instruction.destination == Reg::rsp) {
        follow_stack_pointer(i);
      } else if (instruction.base == Reg::rsp && sets_frame_pointer_by_lea(_code, i)) {
        _use.has_frame_pointer = true;
      } else if (touches_stack(instruction)) {
        // Before version 1.68, rustc calls a routine that probes with `test %rsp,8(%rsp)`.
        const bool is_rusts_probe = instruction.effect == Step::Kind::compare &&
                                    instruction.source == Reg::rsp && instruction.base == Reg::rsp;
        _use.is_hand_written |= is_rusts_probe;
        _use.probes = _use.probes || is_rusts_probe || is_probe(_code, i);
        follow_addresses(instruction);
      }
    }
    return _use;
  }

private:
  void grow() {
    _use.has_frame = true;
    _use.has_uneven_frame |= _use.has_frame_pointer && _past_prologue;
    _saved_frame_pointer = false;
  }

  void follow_stack_pointer(std::size_t index) {
    const Instruction& instruction = _code[index];
    const std::int64_t growth = stack_growth(instruction);
    if (growth > 0) {
      grow();
      _past_prologue |= _use.has_frame_pointer && growth < page_size;
    }
    if (growth > page_size && !_use.large_step) {
      _use.large_step = instruction.address;
    }
    if (growth == page_size) {
      _use.guard_step = instruction.address;
    }
    if (subtracts_register(instruction) && instruction.source == Reg::rax &&
        at(_code, index - 1).op == Op::call && at(_code, index - 2).has_immediate &&
        at(_code, index - 2).destination == Reg::rax) {
      _use.probes = _use.has_frame = true; // it has called such a routine with the frame's size
    } else if (!_use.variable_step && is_variable_step(_code, index)) {
      _use.variable_step = instruction.address;
    }
    const bool realigns = instruction.op == Op::other && instruction.has_immediate;
    const bool restores = instruction.op == Op::lea && instruction.base == Reg::rbp;
    _use.has_uneven_frame |= realigns || restores;
    // Compilers set up the frame pointer before they realign or load the stack pointer. At most,
    // gcc realigns first, and then copies the return address.
    const bool loads =
        (instruction.op == Op::mov || instruction.op == Op::lea) && instruction.base != Reg::rsp;
    const bool copies_return_address =
        std::ranges::any_of(_code.subspan(index) | std::views::take(8), [](const Instruction& one) {
          return one.op == Op::push && one.has_memory;
        });
    _use.is_hand_written |=
        !_has_copied_stack_pointer &&
        (loads || (instruction.effect == Step::Kind::mask && !copies_return_address));
  }

  bool is_frame(Reg reg) const {
    return reg == Reg::rsp || (reg == Reg::rbp && _use.has_frame_pointer);
  }

  void follow_addresses(const Instruction& instruction) {
    const bool copies = instruction.op == Op::mov && !instruction.has_memory;
    _has_copied_stack_pointer |=
        copies && instruction.source == Reg::rsp && instruction.destination == Reg::rbp;
    if (copies && instruction.source == Reg::rsp && instruction.destination == Reg::rbp &&
        _saved_frame_pointer) {
      _use.has_frame_pointer = true;
      return;
    }
    _use.has_slots |= is_frame(instruction.base);
    if (!_use.frame_address && (is_frame(instruction.source) ||
                                (is_frame(instruction.base) &&
                                 (instruction.op == Op::lea || instruction.index != Reg::none)))) {
      _use.frame_address = instruction.address;
    }
  }

  Code _code;
  StackUse _use;
  bool _past_prologue = false;
  bool _saved_frame_pointer = false;
  bool _has_copied_stack_pointer = false; // to rbp
};

} // namespace

StackUse stack_use_of(Code code) {
  return StackTracker(code).run();
}

} // namespace flagcost::binary::x86
