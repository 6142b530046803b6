#include "binary/arch/x86/reader.hpp"

namespace flagcost::binary::x86 {
namespace {

constexpr std::int64_t page_size = 4096;

bool touches_stack(const Instruction& instruction) {
  return (set_of(instruction.base, instruction.source) & set_of(Reg::rsp, Reg::rbp)) != 0;
}

bool subtracts_register(const Instruction& instruction) {
  return instruction.op == Op::sub && !instruction.has_immediate;
}

// Matches gcc's `sub %reg,%rsp`, and clang's `mov %rsp,%a; sub %reg,%a; mov %a,%rsp`.
bool is_variable_step(Code code, std::size_t index) {
  if (code[index].op != Op::mov || code[index].has_memory) {
    return subtracts_register(code[index]);
  }
  for (std::size_t back = 1; back <= std::min<std::size_t>(index, 12); ++back) {
    const Instruction& earlier = code[index - back];
    if (earlier.destination == code[index].source && !earlier.has_immediate) {
      return subtracts_register(earlier);
    }
  }
  return false;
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
  if (probe.op == Op::bit_or || probe.op == Op::bit_xor) {
    return probe.index != Reg::none || stack_growth(before) > 0 || stack_growth(after) > 0;
  }
  // An ordinary store of zero may follow a frame of one page, but no further step follows it.
  return probe.op == Op::mov && stack_growth(before) == page_size &&
         (stack_growth(after) > 0 || after.op == Op::cmp || after.op == Op::push);
}

// Follows the instructions in the order of their addresses, and not along the branches.
class StackTracker {
public:
  explicit StackTracker(Code code) : _code(code) {}

  StackUse run() {
    for (std::size_t i = 0; i < _code.size(); ++i) {
      const Instruction& instruction = _code[i];
      if (instruction.is_transfer()) {
        follow_transfer(i);
      } else if (instruction.op == Op::push) {
        grow(8);
        _saved_frame_pointer |= instruction.source == Reg::rbp;
      } else if (instruction.destination == Reg::rsp) {
        follow_stack_pointer(i);
      } else if (_addresses != 0 || touches_stack(instruction)) {
        _use.probes = _use.probes || is_probe(_code, i);
        follow_addresses(instruction);
      }
    }
    mark_parameters();
    return std::move(_use);
  }

private:
  void grow(std::int64_t bytes) {
    _use.has_frame = true;
    _use.has_uneven_frame |= _use.has_frame_pointer && _past_prologue;
    _frame_size += _called ? 0 : bytes;
    _pushed += _filled.empty() ? 0 : bytes;
    _saved_frame_pointer = false;
  }

  void follow_transfer(std::size_t index) {
    _past_prologue |= _use.has_frame_pointer;
    if (_code[index].is_call()) {
      if ((_addresses & argument_registers) != 0) {
        _use.escapes.push_back({_code[index].address, has(_addresses, Reg::rdi), true});
        for (std::size_t reg = 0; reg < _offsets.size(); ++reg) {
          if (has(_addresses & argument_registers, static_cast<Reg>(reg))) {
            _passed.emplace_back(_use.escapes.size() - 1, _offsets[reg]);
          }
        }
      }
      _called |= _use.has_frame;
      _addresses &= ~caller_saved_registers;
      _pushed = 0;
    } else if (_code[index].ends_flow()) {
      _addresses = 0;
      _pushed = 0;
    }
  }

  void follow_stack_pointer(std::size_t index) {
    const Instruction& instruction = _code[index];
    const std::int64_t growth = stack_growth(instruction);
    if (growth > 0) {
      grow(growth);
      _past_prologue |= _use.has_frame_pointer && growth < page_size;
    }
    // Room that is given back between a call and more work held that call's arguments.
    const Op next = at(_code, index + 1).op;
    if (growth < 0 && at(_code, index - 1).is_call() && next != Op::pop && next != Op::ret) {
      _frame_size += growth;
    }
    if (growth > page_size && !_use.large_step) {
      _use.large_step = instruction.address;
    }
    if (!_use.variable_step && is_variable_step(_code, index)) {
      _use.variable_step = instruction.address;
    }
    const bool realigns = instruction.op == Op::other && instruction.has_immediate;
    const bool restores = instruction.op == Op::lea && instruction.base == Reg::rbp;
    _use.has_uneven_frame |= realigns || restores;
  }

  // Arguments that were passed on the stack lie above the frame and are not part of it.
  bool points_into_frame(const Instruction& instruction) const {
    return (instruction.base == Reg::rsp && instruction.displacement < _frame_size) ||
           (instruction.base == Reg::rbp && _use.has_frame_pointer && instruction.displacement < 0);
  }

  void follow_addresses(const Instruction& instruction) {
    const bool copies = instruction.op == Op::mov && !instruction.has_memory;
    if (copies && instruction.source == Reg::rsp && instruction.destination == Reg::rbp &&
        _saved_frame_pointer) {
      _use.has_frame_pointer = true;
      return;
    }
    const bool in_frame = points_into_frame(instruction);
    const bool makes_address = (instruction.op == Op::lea && in_frame) ||
                               (copies && has(_addresses | set_of(Reg::rsp), instruction.source));
    _use.addresses_frame |= makes_address || (in_frame && instruction.index != Reg::none);
    // Arguments for the stack are written through a copy of the stack pointer.
    _addresses &= ~(instruction.writes | (instruction.stores ? set_of(instruction.base) : 0));
    if (makes_address && instruction.destination < Reg::rip) {
      _addresses |= set_of(instruction.destination);
      const bool inherits = copies && instruction.source != Reg::rsp;
      _offsets[static_cast<std::size_t>(instruction.destination)] =
          inherits ? _offsets[static_cast<std::size_t>(instruction.source)]
                   : offset_of(instruction);
    }
    if (in_frame && instruction.stores && !instruction.has_immediate &&
        instruction.index == Reg::none) {
      _filled.push_back(offset_of(instruction));
    }
  }

  // Arguments that were pushed for a call to come shift all offsets from the stack pointer.
  std::int64_t offset_of(const Instruction& instruction) const {
    return instruction.displacement - (instruction.base == Reg::rbp ? 0 : _pushed);
  }

  void mark_parameters() {
    std::ranges::sort(_filled);
    for (const auto& [escape, offset] : _passed) {
      const auto slot = std::ranges::upper_bound(_filled, offset - 8); // a field may lie inside it
      _use.escapes[escape].may_be_parameter &= slot != _filled.end() && *slot <= offset;
    }
  }

  Code _code;
  StackUse _use;
  RegSet _addresses = 0; // the registers that point into the frame
  std::array<std::int64_t, static_cast<std::size_t>(Reg::rip)> _offsets{}; // where they point
  std::vector<std::pair<std::size_t, std::int64_t>> _passed; // the offsets that each escape passes
  std::vector<std::int64_t> _filled; // the offsets that registers are stored at
  std::int64_t _pushed = 0;          // the bytes of arguments that were pushed for the next call
  std::int64_t _frame_size = 0;
  bool _called = false;
  bool _past_prologue = false;
  bool _saved_frame_pointer = false;
};

} // namespace

StackUse stack_use_of(Code code) {
  return StackTracker(code).run();
}

} // namespace flagcost::binary::x86
