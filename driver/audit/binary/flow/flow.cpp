#include "audit/binary/flow/flow.hpp"

#include "audit/binary/flow/slots.hpp"
#include "audit/binary/flow/value.hpp"

#include <bit>
#include <queue>

namespace flagcost::binary {
namespace {

using State = std::array<Value, no_register + 1>; // the last value is always vague

// Runs the steps on what is known of the registers, until no block's state changes any more. It
// keeps nothing of what lies in memory.
class Follower {
public:
  Follower(std::span<const Step> steps, const CallingConvention& convention, Extent extent)
      : _steps(steps), _convention(convention), _extent(extent), _visits(steps.size()),
        _is_tested(steps.size() + no_register) {}

  Flow run() {
    _flow.passes_copies = _convention.passes_copies;
    find_joins();
    State entry{};
    for_each_register(_convention.arguments,
                      [&](Register number) { entry[number] = {number, Value::Kind::open, true}; });
    entry[_convention.stack_pointer] = {0, Value::Kind::frame};
    _in_body = entry;
    // What no branch leads to is a case of a switch, or handles an exception.
    for (std::uint32_t index = 0; index < _steps.size(); ++index) {
      if (!_visits[index].is_reached && (index == 0 || _extent == Extent::whole)) {
        run_from(index, index == 0 ? entry : _in_body);
        settle();
      }
    }
    return findings();
  }

private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Visit {
    std::uint32_t target = none; // the step that this one jumps to
    std::uint32_t state = none;  // an index into _states, for a join that was reached
    std::uint32_t call = none;   // an index into _calls
    bool is_join = false;
    bool is_reached = false;
    bool is_pending = false;
  };

  template <typename Action>
  static void for_each_register(Registers set, const Action& action) {
    for (; set != 0; set &= set - 1) {
      action(static_cast<Register>(std::countr_zero(set)));
    }
  }

  void find_joins() {
    std::size_t joins = 0;
    for (std::size_t index = 0; index < _steps.size(); ++index) {
      if (const auto target = target_of_jump(_steps, _steps[index])) {
        _visits[index].target = static_cast<std::uint32_t>(*target);
        joins += std::exchange(_visits[*target].is_join, true) ? 0U : 1U;
      }
    }
    _states.reserve(joins);
  }

  // A shortcut for the commonest case: a value that is already vague changes only if an address in
  // the frame or something from an argument joins it.
  static bool is_settled(const Value& known, const Value& arriving) {
    return known.kind == Value::Kind::vague && !arriving.points_into_frame() &&
           known.from_argument >= arriving.from_argument;
  }

  void arrive(std::uint32_t index, const State& state) {
    Visit& visit = _visits[index];
    bool has_changed = visit.state == none;
    if (has_changed) {
      visit.state = static_cast<std::uint32_t>(_states.size());
      _states.push_back(state);
    }
    // All real paths to a place have the same stack pointer. One that differs has run on past a
    // call that never returns, so it is ignored.
    State& known = _states[visit.state];
    if (!has_changed &&
        known[_convention.stack_pointer].number == state[_convention.stack_pointer].number) {
      for (std::size_t number = 0; number < _register_count; ++number) {
        if (known[number] != state[number] && !is_settled(known[number], state[number])) {
          const Value both = either(known[number], state[number]);
          has_changed |= std::exchange(known[number], both) != both;
        }
      }
    }
    if (has_changed && !std::exchange(visit.is_pending, true)) {
      _pending.push(index);
    }
  }

  void settle() {
    while (!_pending.empty() || !_after_calls.empty()) {
      if (_pending.empty()) {
        arrive(_after_calls.back().first, _after_calls.back().second);
        _after_calls.pop_back();
        continue;
      }
      const std::uint32_t index = _pending.top();
      _pending.pop();
      _visits[index].is_pending = false;
      run_from(index, _states[_visits[index].state]);
    }
  }

  void run_from(std::uint32_t index, State state) {
    for (;;) {
      const Step& step = _steps[index];
      apply(index, state);
      if (_visits[index].target != none) {
        arrive(_visits[index].target, state);
      }
      if (step.kind >= Step::Kind::jump || ++index == _steps.size()) {
        return;
      }
      if (_visits[index].is_join) {
        // The first path to arrive sets the stack pointer. The call may never return, so this path
        // waits until the others have arrived.
        if (step.kind == Step::Kind::call && _visits[index].state == none) {
          _after_calls.emplace_back(index, state);
        } else {
          arrive(index, state);
        }
        return;
      }
    }
  }

  void apply(std::uint32_t index, State& state) {
    const Step& step = _steps[index];
    const bool was_reached = std::exchange(_visits[index].is_reached, true);
    const Value from_outside{static_cast<std::int32_t>(index + no_register), Value::Kind::open};
    Value result;
    if (step.kind >= Step::Kind::call) {
      result = step.number == 0 || step.source == no_register ? from_outside : state[step.source];
      transfer(index, state);
      if (step.kind == Step::Kind::call) {
        state[_convention.result] = result;
      }
      return;
    }
    if (step.kind == Step::Kind::load || step.kind == Step::Kind::store) {
      result = reach_memory(step, state, was_reached).value_or(from_outside);
      if (_convention.passes_copies && step.size >= 16) {
        result = {.kind = Value::Kind::copied, .from_argument = result.from_argument};
      }
    } else if (step.kind == Step::Kind::compare) {
      compare(step, state);
    } else {
      result = result_of(step, state[step.source], state[step.index]);
      // A later test of the sum would bound both lengths, so they count as tested.
      if (step.kind == Step::Kind::sum && state[step.source].kind == Value::Kind::open &&
          state[step.index].kind == Value::Kind::open) {
        compare(step, state);
      }
    }
    const Value stack_pointer = state[_convention.stack_pointer];
    for_each_register(step.clobbers, [&](Register number) { state[number] = {}; });
    state[step.destination] = result;
    state[no_register] = {};
    if (!state[_convention.stack_pointer].points_into_frame()) {
      state[_convention.stack_pointer] = stack_pointer;
    }
  }

  void compare(const Step& step, State& state) {
    for (const auto& [one, other] :
         {std::pair(step.source, step.index), {step.index, step.source}}) {
      if (state[one].kind == Value::Kind::open) {
        _is_tested[static_cast<std::size_t>(state[one].number)] = true;
      } else if (one == _convention.stack_pointer && state[other].kind == Value::Kind::frame) {
        state[one] = state[other]; // this ends a loop that probes each page of a large frame
      }
    }
  }

  // Returns the value that a load gives, if it is from the frame.
  std::optional<Value> reach_memory(const Step& step, State& state, bool was_reached) {
    const Value stored = step.kind == Step::Kind::store ? state[step.source] : Value();
    expose(step, stored, Exposure::Kind::stored);
    const bool is_swapped = state[step.index].points_into_frame();
    const Register base = is_swapped ? step.index : step.base;
    const Register index = is_swapped ? step.base : step.index;
    if (!state[base].points_into_frame()) {
      return std::nullopt;
    }
    const std::int32_t offset = plus(state[base].number, step.number);
    const bool stores_constant =
        step.kind == Step::Kind::store && (step.source == no_register || stored.is_constant());
    const bool is_fixed = index == no_register || state[index].kind == Value::Kind::constant;
    if (!is_fixed ||
        (state[base].kind != Value::Kind::frame && base != _convention.stack_pointer)) {
      expose(step, {offset, Value::Kind::in_frame},
             is_fixed && !state[base].is_computed ? Exposure::Kind::chosen
                                                  : Exposure::Kind::indexed);
    } else if (step.size > 0 && (stored.from_argument || !was_reached)) {
      _slots.push_back({offset, step.size, step.kind == Step::Kind::load, stored.from_argument,
                        stored.from_argument && stored.kind == Value::Kind::open,
                        stored.kind == Value::Kind::copied, stores_constant});
    }
    // Registers that hold this address may only serve for this access, and be no argument of a
    // later call. That does not hold if a constant is stored, which initialises a variable.
    if (base != _convention.stack_pointer && base != _convention.frame_pointer &&
        !stores_constant) {
      for_each_register(_convention.arguments, [&, used = state[base]](Register one) {
        state[one].was_base |= state[one].kind == used.kind && state[one].number == used.number;
      });
    }
    return Value{.from_argument = offset >= 0};
  }

  // Arguments that came on the stack lie above the frame.
  void expose(const Step& step, const Value& value, Exposure::Kind kind) {
    if (value.points_into_frame() && value.number < 0) {
      _flow.exposures.push_back(
          {.address = step.address,
           .offset = value.number,
           .kind = kind,
           .may_be_scratch = value.was_base,
           .reaches_bytes = kind == Exposure::Kind::indexed && step.size == 1});
    }
  }

  void transfer(std::uint32_t index, State& state) {
    const Step& step = _steps[index];
    Visit& visit = _visits[index];
    const bool is_call = step.kind == Step::Kind::call;
    if (step.kind != Step::Kind::exit && visit.target == none) {
      if (visit.call == none) {
        visit.call = static_cast<std::uint32_t>(_calls.size());
        _calls.emplace_back();
      }
      std::ranges::transform(_convention.first_arguments, _calls[visit.call].begin(),
                             [&](Register number) { return state[number]; });
    }
    if (is_call) {
      for_each_register(_convention.arguments,
                        [&](Register one) { expose(step, state[one], Exposure::Kind::passed); });
      for_each_register(_convention.caller_saved, [&](Register one) { state[one] = {}; });
    }
    if (is_call || (step.kind == Step::Kind::jump && step.number == 0)) {
      note_body_state(state, is_call);
    }
  }

  // Guesses the state of the blocks that no branch leads to. It is that at the first computed jump
  // inside the frame, or else that at the call which has pushed the fewest arguments.
  void note_body_state(const State& state, bool is_call) {
    const Register stack_pointer = _convention.stack_pointer;
    const std::int32_t depth = state[stack_pointer].number;
    const std::int32_t known_depth = _in_body[stack_pointer].number;
    if (_has_switch || depth >= 0 || (is_call && known_depth < 0 && depth <= known_depth)) {
      return;
    }
    _has_switch = !is_call;
    _in_body = {};
    for (std::size_t number = 0; number < no_register; ++number) {
      if (number == stack_pointer || (state[number].kind == Value::Kind::frame &&
                                      (!is_call || number == _convention.frame_pointer))) {
        _in_body[number] = state[number];
      }
    }
  }

  Argument argument_of(const Value& value) const {
    using enum Argument::Kind;
    constexpr std::array kinds{unknown,    unbounded, constant, constants,
                               difference, unknown,   frame,    in_frame};
    const bool is_made_here = value.kind == Value::Kind::open && value.number >= no_register;
    const Address made_at =
        is_made_here ? _steps[static_cast<std::size_t>(value.number - no_register)].address : 0;
    if (value.kind == Value::Kind::open && _is_tested[static_cast<std::size_t>(value.number)]) {
      return {.kind = tested,
              .value = static_cast<Address>(value.number),
              .made_at = made_at,
              .is_offset = value.is_computed};
    }
    return {kinds.at(static_cast<std::size_t>(value.kind)),
            static_cast<Address>(std::int64_t{value.number}),
            value.kind == Value::Kind::open && value.from_argument, made_at, value.is_computed};
  }

  Flow findings() {
    for (std::size_t index = 0; index < _steps.size(); ++index) {
      if (_visits[index].call != none) {
        Call& call = _flow.calls.emplace_back(Call{_steps[index].address});
        std::ranges::transform(_calls[_visits[index].call], call.arguments.begin(),
                               std::bind_front(&Follower::argument_of, this));
      }
    }
    judge_exposures(_flow.exposures, std::move(_slots), _extent);
    return std::move(_flow);
  }

  std::span<const Step> _steps;
  const CallingConvention& _convention;
  Extent _extent;
  std::size_t _register_count = static_cast<std::size_t>(std::bit_width(_convention.arguments));
  std::vector<Visit> _visits; // one for each step
  std::vector<State> _states;
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> _pending;
  std::vector<std::pair<std::uint32_t, State>> _after_calls;
  State _in_body{}; // a guess for the blocks that no branch leads to
  bool _has_switch = false;
  std::vector<bool> _is_tested; // by the number of an open value
  std::vector<std::array<Value, 4>> _calls;
  std::vector<Slot> _slots;
  Flow _flow;
};

} // namespace

Flow follow(std::span<const Step> steps, const CallingConvention& convention, Extent extent) {
  return Follower(steps, convention, extent).run();
}

} // namespace flagcost::binary
