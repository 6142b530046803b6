#include "audit/binary/flow/origins.hpp"

namespace flagcost::binary {
namespace {

constexpr std::size_t work_per_step = 256;
constexpr Step from_outside{.kind = Step::Kind::exit};

} // namespace

OriginFinder::OriginFinder(std::span<const Step> steps, const CallingConvention& convention,
                           std::span<const Address> stops)
    : _steps(steps), _convention(convention), _stops(stops), _starts_block(steps.size() + 1),
      _work_left(work_per_step * steps.size()) {
  _starts_block[0] = true;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    if (step.kind >= Step::Kind::jump) {
      _starts_block[index + 1] = true;
    }
    if (step.kind == Step::Kind::jump && step.number == 0) {
      _computed_jumps.push_back(index);
    } else if (const auto target = target_of_jump(steps, step)) {
      _jumps.emplace_back(*target, index);
      _starts_block[*target] = true;
    }
  }
  std::ranges::sort(_jumps);
}

std::vector<Origin> OriginFinder::find(const Step& use, std::size_t index, Distance farthest) {
  const std::optional<Location> location = copied_by(use);
  if (!location) {
    return {{use, index}};
  }
  _farthest = farthest;
  _paths.clear();
  _seen.clear();
  _slots_seen.clear();
  go_before({index, *location});
  for (std::size_t next = 0; next < _paths.size();) {
    walk(_paths[next++]);
  }
  return std::exchange(_origins, {});
}

std::optional<OriginFinder::Location> OriginFinder::copied_by(const Step& step) const {
  if (step.kind == Step::Kind::add && step.number == 0 && step.source != no_register) {
    return Location{step.source};
  }
  const bool is_in_frame =
      step.base == _convention.stack_pointer || step.base == _convention.frame_pointer;
  if (step.kind == Step::Kind::load && is_in_frame && step.base != no_register &&
      step.index == no_register) {
    return Location{step.base, step.number};
  }
  return std::nullopt;
}

// Queues the steps that can run just before this one.
void OriginFinder::go_before(Path path) {
  if (!_seen.insert(path).second) {
    return;
  }
  // On a loop that the program never takes, the stack pointer can move on for ever.
  constexpr int most_offsets = 8;
  if (path.location.offset && ++_slots_seen[path.index] > most_offsets) {
    _origins.push_back({from_outside, path.index, Distance::far});
    return;
  }
  const auto jumps =
      std::ranges::equal_range(_jumps, path.index, {}, &std::pair<std::size_t, std::size_t>::first);
  for (const auto& [target, jump] : jumps) {
    _paths.push_back({jump, path.location, path.distance});
  }
  if (path.index == 0) {
    _origins.push_back({from_outside, 0, path.distance});
  } else if (_steps[path.index - 1].kind < Step::Kind::jump) {
    _paths.push_back({path.index - 1, path.location, path.distance});
  } else if (jumps.empty() && _farthest == Distance::far &&
             _seen.insert({_steps.size(), path.location}).second) {
    // What no branch leads to is a case of a switch. All cases share one entry in `_seen`.
    for (const std::size_t jump : _computed_jumps) {
      _paths.push_back({jump, path.location, Distance::far});
    }
  }
}

void OriginFinder::walk(Path path) {
  for (; _work_left > 0; --path.index) {
    --_work_left;
    if (!(path.location.offset ? pass_slot(path) : pass_register(path))) {
      return;
    }
    if (_steps[path.index].kind == Step::Kind::call) {
      path.distance = Distance::far;
    }
    if (path.distance > _farthest) {
      _origins.push_back({from_outside, path.index, path.distance});
      return;
    }
    if (_starts_block[path.index]) {
      go_before(path);
      return;
    }
  }
}

// These two go back over one step, and return whether the value was there before it. Compilers keep
// values in any register that they know a call to leave alone, so only its result counts as new.
bool OriginFinder::pass_register(Path& path) {
  const Step& step = _steps[path.index];
  const Register number = path.location.number;
  const Register written = step.kind == Step::Kind::call ? _convention.result : step.destination;
  if (written != number && (step.clobbers & only(number)) == 0) {
    return true;
  }
  if (step.destination == number && !std::ranges::binary_search(_stops, step.address)) {
    if (step.kind == Step::Kind::choose) {
      go_before({path.index, {step.source}, path.distance});
      go_before({path.index, {step.index}, path.distance});
      return false;
    }
    if (const std::optional<Location> earlier = copied_by(step)) {
      path.location = *earlier;
      return true;
    }
  }
  _origins.push_back({step, path.index, path.distance});
  return false;
}

bool OriginFinder::pass_slot(Path& path) {
  const Step& step = _steps[path.index];
  Location& slot = path.location;
  if (step.kind == Step::Kind::store && step.base == slot.number && step.index == no_register &&
      step.number == slot.offset && step.size > 0) {
    if (step.also_computes()) {
      _origins.push_back({step, path.index, path.distance});
      return false;
    }
    slot = {step.source};
  } else if (step.destination == slot.number) {
    const bool moves_base = step.kind == Step::Kind::add && step.source == slot.number;
    slot = moves_base
               ? Location{slot.number, static_cast<std::int64_t>(
                                           static_cast<Address>(*slot.offset) + step.target())}
               : Location();
  }
  if (slot.number == no_register) {
    _origins.push_back({from_outside, path.index, path.distance});
  }
  return slot.number != no_register;
}

} // namespace flagcost::binary
