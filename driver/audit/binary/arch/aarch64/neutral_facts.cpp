#include "audit/binary/arch/aarch64/reader.hpp"

namespace flagcost::binary::aarch64 {
namespace {

// gcc counts on a guard of this size below the stack. clang probes every page of 4 KiB.
constexpr std::int64_t guard_size = 65'536;
constexpr std::int64_t page_size = 4096;

constexpr Word check_trap = 0xd42a'a000; // brk #0x55NN, with the check's number left out
constexpr Word takes_speculation_state = 0xda9f'03f0; // csetm x16, ne
constexpr Word reads_thread_pointer = 0xd53b'd040;    // mrs, with the register left out
constexpr std::uint64_t thread_header_size = 16;

// x0 and x1 can hold a result.
bool is_scratch(Register number) {
  return number >= 2 && number <= 17;
}

bool clears_scratch_registers(const Body& body, std::size_t index) {
  constexpr std::size_t longest_epilogue = 64;
  for (std::size_t back = 1; back <= std::min(index, longest_epilogue); ++back) {
    const Step& step = body.steps_of(index - back).back();
    const bool clears = step.kind == Step::Kind::constant && step.number == 0;
    if (clears && is_scratch(step.destination)) {
      return true;
    }
    if (step.kind >= Step::Kind::store || (!clears && step.destination <= 18)) {
      return false;
    }
  }
  return false;
}

// Follows the steps in the order of their addresses, and not along the branches.
class StackTracker {
public:
  explicit StackTracker(Body& body) : _body(body), _use(body.stack) {}

  void run() {
    for (const Step& step : _body.steps) {
      if (step.destination == stack_pointer) {
        follow_stack_pointer(step);
      } else if (step.kind == Step::Kind::load || step.kind == Step::Kind::store) {
        follow_access(step);
      } else if (step.kind == Step::Kind::add && step.destination == frame_pointer &&
                 step.source == stack_pointer && _saved_frame_pointer) {
        _use.has_frame_pointer = true;
      } else if (is_frame(step.source) && step.kind != Step::Kind::compare) {
        _use.frame_address = _use.frame_address.value_or(step.address);
      }
      follow_number(step);
    }
  }

private:
  bool is_frame(Register number) const {
    return number == stack_pointer || (number == frame_pointer && _use.has_frame_pointer);
  }

  static bool subtracts(const Step& step) { return step.kind == Step::Kind::difference; }

  bool is_constant(Register number) const { return (_constants & only(number)) != 0; }

  // What an addition keeps of its constant. A movk is such a step too, but replaces sixteen bits.
  std::uint64_t kept_by(const Step& step) const {
    const Word word = _body.code[_body.index_of(step.address)].word;
    const bool is_movk = bits(word, 23, 8) == 0xe5;
    return _numbers[step.source] &
           ~(is_movk ? std::uint64_t{0xffff} << (16 * bits(word, 21, 2)) : 0);
  }

  // How far below the stack pointer the step's result lies, if that is known.
  std::optional<std::int64_t> depth_after(const Step& step) const {
    const auto depth = step.source == stack_pointer ? 0 : _depths[step.source];
    if (depth && step.kind == Step::Kind::add) {
      return *depth - step.number;
    }
    if (depth && subtracts(step) && is_constant(step.index)) {
      return *depth + static_cast<std::int64_t>(_numbers[step.index]);
    }
    return step.kind == Step::Kind::mask ? depth : std::nullopt;
  }

  void follow_number(const Step& step) {
    const Registers written = only(step.destination);
    const bool adds = step.kind == Step::Kind::add && is_constant(step.source);
    const bool is_lowered = (subtracts(step) && !is_constant(step.index)) ||
                            ((step.kind == Step::Kind::mask || step.kind == Step::Kind::add) &&
                             (_lowered & only(step.source)) != 0);
    _lowered = (_lowered & ~written) | (is_lowered ? written : 0);
    _depths[step.destination] = depth_after(step);
    _depths[no_register].reset();
    _constants &= ~written;
    if (adds || step.kind == Step::Kind::constant) {
      _numbers[step.destination] = step.target() + (adds ? kept_by(step) : 0);
      _constants |= written & ~only(no_register);
      if (_uses_thread_pointer) {
        _body.thread_offsets.push_back(_numbers[step.destination] - thread_header_size);
      }
    }
  }

  void follow_stack_pointer(const Step& step) {
    const bool is_plain = step.kind == Step::Kind::add && step.source == stack_pointer;
    std::int64_t growth = is_plain ? -step.number : 0;
    if (subtracts(step) && is_constant(step.index)) {
      growth = static_cast<std::int64_t>(_numbers[step.index]);
    } else if (step.kind == Step::Kind::sum && is_constant(step.index)) {
      growth = -static_cast<std::int64_t>(_numbers[step.index]);
    } else if (subtracts(step) || (!is_plain && ((_lowered & only(step.source)) != 0 ||
                                                 depth_after(step) > guard_size))) {
      _use.variable_step = _use.variable_step.value_or(step.address);
      _last_step = step.address;
    }
    _use.has_frame |= growth > 0;
    _use.has_uneven_frame |= step.kind == Step::Kind::mask;
    // One instruction takes only twelve bits of a size, so a step may come in parts. One of the
    // whole guard is gcc's own, and has a probe or is judged by itself.
    const bool goes_on =
        growth > 0 && growth != guard_size && step.address == _last_growth + word_size;
    _grown = std::min(growth, guard_size + 1) + (goes_on ? _grown : 0);
    _last_growth = growth > 0 ? step.address : 0;
    _use.guard_step = growth == guard_size ? step.address : _use.guard_step;
    if (_grown > guard_size) {
      _use.large_step = _use.large_step.value_or(step.address);
    } else if (growth == guard_size || growth == page_size) {
      _last_step = step.address;
    }
  }

  // A probe reaches the new end of the stack with the zero register, just after a step.
  void follow_access(const Step& step) {
    constexpr Address longest_wait = 3 * word_size;
    constexpr std::int64_t farthest_probe = 1024;
    const bool is_zero = step.source == no_register && step.destination == no_register;
    _last_growth = step.base == stack_pointer ? 0 : _last_growth;
    _use.has_slots |=
        is_frame(step.base) && (step.source <= 18 || step.destination <= 18 || is_zero);
    _use.probes |= is_zero && step.base == stack_pointer && step.size == 8 &&
                   step.address - _last_step <= longest_wait &&
                   (step.number == 0 || step.number == farthest_probe);
    _saved_frame_pointer |= step.source == frame_pointer;
    if (is_frame(step.base) && step.index != no_register) {
      _use.frame_address = _use.frame_address.value_or(step.address);
    }
  }

  Body& _body;
  StackUse& _use;
  std::array<std::uint64_t, no_register + 1> _numbers{};
  std::array<std::optional<std::int64_t>, no_register + 1> _depths{}; // below the stack pointer
  Registers _constants = 0; // those whose value is in _numbers
  Registers _lowered = 0;   // those from which a variable was subtracted
  Address _last_step = 0;
  Address _last_growth = 0;
  std::int64_t _grown = 0; // by the instructions up to that one
  bool _saved_frame_pointer = false;
  bool _uses_thread_pointer = !_body.binary->thread_variables.empty() &&
                              std::ranges::any_of(_body.code, [](const auto& one) {
                                return (one.word & ~Word{31}) == reads_thread_pointer;
                              });
};

} // namespace

void add_neutral_facts(Body& body) {
  for (const Instruction& one : body.code) {
    if ((one.word & ~Word{0xff << 5}) == check_trap) {
      body.traps.push_back(static_cast<Check>(bits(one.word, 5, 8)));
    }
    body.passes_speculation_state |= one.word == takes_speculation_state;
  }
  body.uses_scratch_registers = std::ranges::any_of(body.steps, is_scratch, &Step::destination);
  body.has_condition_or_pointer_load = std::ranges::any_of(body.steps, [](const Step& step) {
    return step.kind == Step::Kind::branch ||
           (step.kind == Step::Kind::load && step.base < frame_pointer);
  });
  for (Return& exit : body.own_returns) {
    exit.clears_scratch_registers = clears_scratch_registers(body, body.index_of(exit.address));
  }
  body.has_returns = !body.own_returns.empty();
  body.is_short_caller = !body.code.empty() && body.code.size() <= 4 && body.code.back().is_call();
  StackTracker(body).run();
}

} // namespace flagcost::binary::aarch64
