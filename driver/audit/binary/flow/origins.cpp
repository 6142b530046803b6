#include "audit/binary/flow/origins.hpp"

namespace flagcost::binary {
namespace {

constexpr std::size_t work_per_step = 256;
constexpr std::size_t most_work = 1U << 25U; // a nameless stretch can have millions of steps
constexpr Step from_outside{.kind = Step::Kind::exit};

} // namespace

OriginFinder::OriginFinder(std::span<const Step> steps, const CallingConvention& convention,
                           std::span<const Address> stops)
    : _steps(steps), _convention(convention), _stops(stops), _nodes(steps.size() + 1),
      _work_left(std::min(work_per_step * steps.size(), most_work)) {
  _nodes[0].starts_block = true;
  for (auto index = static_cast<std::uint32_t>(steps.size()); index-- > 0;) {
    const Step& step = steps[index];
    _nodes[index + 1].starts_block |= step.kind >= Step::Kind::jump;
    if (step.kind == Step::Kind::jump && step.number == 0) {
      _computed_jumps.push_back(index);
    } else if (const auto target = target_of_jump(steps, step)) {
      _nodes[index].next_jump = std::exchange(_nodes[*target].first_jump, index);
      _nodes[*target].starts_block = true;
    }
  }
  std::ranges::reverse(_computed_jumps);
  for (std::uint32_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    Node& node = _nodes[index];
    const Node before = node.starts_block ? Node{.block_start = index} : _nodes[index - 1];
    const bool is_call = step.kind == Step::Kind::call;
    node.written =
        before.written | step.clobbers | only(is_call ? convention.result : step.destination);
    node.block_start = before.block_start;
    node.has_call = before.has_call || is_call;
  }
}

std::vector<Origin> OriginFinder::find(const Step& use, std::size_t index, Distance farthest) {
  const std::optional<Location> location = copied_by(use);
  if (!location) {
    return {{use, index}};
  }
  _farthest = farthest;
  _paths.clear();
  for (const Visit& earlier : _visits) {
    _nodes[earlier.path.index].last_visit = none;
  }
  _visits.clear();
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

// Returns whether the search goes on along this path, as it has not been here before.
bool OriginFinder::visit(const Path& path) {
  // On a loop that the program never takes, the stack pointer can move on for ever.
  constexpr int most_offsets = 8;
  std::uint32_t& last = _nodes[path.index].last_visit;
  int offsets = 0;
  for (std::uint32_t one = last; one != none; one = _visits[one].earlier) {
    if (_visits[one].path == path) {
      return false;
    }
    offsets += _visits[one].path.location.offset ? 1 : 0;
  }
  if (path.location.offset && offsets == most_offsets) {
    _origins.push_back({from_outside, std::min(path.index, _steps.size() - 1), Distance::far});
    return false;
  }
  _visits.push_back({path, std::exchange(last, static_cast<std::uint32_t>(_visits.size()))});
  return true;
}

// Queues the steps that can run just before this one.
void OriginFinder::go_before(Path path) {
  if (!visit(path)) {
    return;
  }
  const Node& node = _nodes[path.index];
  for (std::uint32_t jump = node.first_jump; jump != none; jump = _nodes[jump].next_jump) {
    _paths.push_back({jump, path.location, path.distance});
  }
  if (path.index == 0) {
    _origins.push_back({from_outside, 0, path.distance});
  } else if (_steps[path.index - 1].kind < Step::Kind::jump) {
    _paths.push_back({path.index - 1, path.location, path.distance});
  } else if (node.first_jump == none && _farthest == Distance::far &&
             visit({_steps.size(), path.location})) {
    // What no branch leads to is a case of a switch.
    for (const std::size_t jump : _computed_jumps) {
      _paths.push_back({jump, path.location, Distance::far});
    }
  }
}

void OriginFinder::walk(Path path) {
  // Most blocks leave a register alone, and are passed in one go.
  const Node& node = _nodes[path.index];
  if (const std::size_t length = path.index - node.block_start + 1;
      !path.location.offset && (node.written & only(path.location.number)) == 0 &&
      length <= _work_left && (!node.has_call || _farthest == Distance::far)) {
    _work_left -= length;
    go_before({node.block_start, path.location, node.has_call ? Distance::far : path.distance});
    return;
  }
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
    if (_nodes[path.index].starts_block) {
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
