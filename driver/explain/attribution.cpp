#include "explain/attribution.hpp"

#include <algorithm>
#include <ranges>
#include <span>

namespace flagcost::explain {
namespace {

using Branch = audit::CodeMap::Branch;
using Routine = audit::CodeMap::Routine;

class Attribution {
public:
  Attribution(Subject& subject, Arrival arrival) : _subject(subject), _arrival(arrival) {}

  void follow(const Event& event) {
    switch (event.kind) {
    case Event::Kind::mapping:
      map_file(event);
      break;
    case Event::Kind::fork:
      if (event.process != event.parent) { // else it is a thread
        _tasks[event.process] = _tasks[event.parent];
      }
      break;
    case Event::Kind::exec:
      _tasks.erase(event.process);
      break;
    case Event::Kind::kernel_sample:
      _profile.accounts[kernel] += event.seconds;
      break;
    case Event::Kind::sample:
      if (event.seconds > 0) {
        charge(_tasks[event.process], event);
      }
      break;
    }
  }

  Profile finish(const Recording& recording) {
    double sampled = 0;
    for (const auto& [account, seconds] : _profile.accounts) {
      sampled += seconds;
    }
    _profile.seconds = recording.seconds;
    _profile.accounts[kernel] += recording.seconds - sampled; // nothing, if it was sampled
    return std::move(_profile);
  }

private:
  static inline const Account kernel{"kernel", "[kernel]"};

  struct Region {
    const Event* mapping = nullptr;
    Program* program = nullptr; // none: it is not one of the subject's
  };

  struct Task {
    std::vector<Region> regions; // the latest last
    std::vector<Spot> visited;   // one per function, the latest first
  };

  void map_file(const Event& event) {
    const auto own = std::ranges::find(_subject.programs, fs::path(event.file), &Program::path);
    _tasks[event.process].regions.push_back(
        {&event, own == _subject.programs.end() ? nullptr : &*own});
  }

  static const Region* region_at(const Task& task, std::uint64_t address) {
    for (const Region& region : std::views::reverse(task.regions)) {
      if (address - region.mapping->address < region.mapping->size) {
        return &region;
      }
    }
    return nullptr;
  }

  static std::optional<Spot> spot_at(const Task& task, std::uint64_t address) {
    const Region* region = region_at(task, address);
    if (!region || !region->program) {
      return std::nullopt;
    }
    const auto own = region->program->code.address_of(address - region->mapping->address +
                                                      region->mapping->offset);
    return own ? std::optional(Spot{region->program, *own}) : std::nullopt;
  }

  // Of a function's jumps that `fits`, the one nearest after the spot.
  static std::optional<Spot> jump_in(Spot spot, const auto& fits) {
    const Routine* routine = spot.routine();
    std::optional<Spot> found;
    for (const Branch& branch :
         routine ? std::span(routine->branches) : std::span<const Branch>()) {
      if (fits(branch) && (!found || found->address < spot.address)) {
        found = {spot.program, branch.address};
      }
    }
    return found;
  }

  // The call whose return address is this word of the stack.
  static std::pair<Program*, const Branch*> call_at(const Task& task, std::uint64_t word) {
    const auto after = spot_at(task, word);
    return after ? std::pair(after->program, after->program->code.call_before(after->address))
                 : std::pair<Program*, const Branch*>();
  }

  // The return address is on top of the stack, or below the one that the thunk itself pushed. After
  // a jump it is that of the jumping function's caller.
  static std::optional<Spot> user_of(const Task& task, Spot inside, const Event& sample) {
    const auto leads_here = [&](const Branch& branch) {
      return branch.target != 0 &&
             inside.program->code.routine_at(branch.target) == inside.routine();
    };
    const auto jumps_here = [&](const Branch& branch) {
      return branch.kind != Branch::Kind::indirect_call && leads_here(branch);
    };
    for (const std::uint64_t word : std::span(sample.stack).first(2)) {
      const auto [program, call] = call_at(task, word);
      if (!call || program != inside.program) {
        continue;
      }
      if (leads_here(*call)) {
        return Spot{program, call->address};
      }
      if (const auto jump = call->kind == Branch::Kind::direct_call
                                ? jump_in({program, call->target}, jumps_here)
                                : std::nullopt) {
        return jump;
      }
    }
    for (const Spot& earlier : task.visited) {
      if (const auto jump =
              earlier.program == inside.program ? jump_in(earlier, jumps_here) : std::nullopt) {
        return jump;
      }
    }
    return std::nullopt;
  }

  // A sample is taken when the instructions that waited for a branch have finished, so the wait
  // shows at the branch's target.
  std::optional<Spot> sender_to(const Task& task, Spot spot, const Event& sample) const {
    const auto& opening = spot.routine()->opening;
    const auto place =
        std::ranges::find_if(opening, [&](const auto& one) { return one.first == spot.address; });
    if (place == opening.end() || place->second >= sample.stack.size() ||
        (_arrival == Arrival::first_instruction && place != opening.begin())) {
      return std::nullopt;
    }
    const Spot entry{spot.program, spot.routine()->address};
    const auto [program, call] = call_at(task, sample.stack.at(place->second));
    if (!call) {
      return std::nullopt;
    }
    if (call->kind != Branch::Kind::direct_call) {
      return Spot{program, call->address};
    }
    if (Spot{program, call->target} == entry) {
      return std::nullopt;
    }
    return jump_in({program, call->target},
                   [](const Branch& branch) { return branch.kind == Branch::Kind::indirect_jump; });
  }

  static void visit(Task& task, Spot spot) {
    constexpr std::size_t remembered = 32;
    std::erase_if(task.visited,
                  [&](const Spot& other) { return other.routine() == spot.routine(); });
    task.visited.insert(task.visited.begin(), spot);
    task.visited.resize(std::min(task.visited.size(), remembered));
  }

  void charge(Task& task, const Event& sample) {
    std::optional<Spot> spot = spot_at(task, sample.address);
    const Routine* routine = spot ? spot->routine() : nullptr;
    if (!routine) {
      const Region* region = region_at(task, sample.address);
      const std::string file =
          region ? fs::path(region->mapping->file).filename().string() : "unknown code";
      _profile.accounts[{"library", file.starts_with('[') ? file : "[" + file + "]"}] +=
          sample.seconds;
      return;
    }
    if (routine->is_thunk || routine->is_plt) {
      spot = user_of(task, *spot, sample);
    } else {
      visit(task, *spot);
      spot = sender_to(task, *spot, sample).value_or(*spot);
    }
    _profile.accounts[spot ? Account{"function", spot->routine()->name}
                           : Account{"remainder", "[thunks and stubs whose user is unknown]"}] +=
        sample.seconds;
    if (spot) {
      _profile.spots[*spot] += sample.seconds;
    }
  }

  Subject& _subject;
  Arrival _arrival;
  std::map<std::uint32_t, Task> _tasks;
  Profile _profile;
};

} // namespace

const Branch* Spot::site() const {
  const Routine* own = routine();
  if (!own) {
    return nullptr;
  }
  const auto found = std::ranges::lower_bound(own->branches, address, {}, &Branch::address);
  const bool is_site = found != own->branches.end() && found->address == address &&
                       (found->is_indirect() || found->kind == Branch::Kind::plt_call);
  return is_site ? &*found : nullptr;
}

Profile attribute(const Recording& recording, Subject& subject, Arrival arrival) {
  Attribution attribution(subject, arrival);
  for (const Event& event : recording.events) {
    attribution.follow(event);
  }
  return attribution.finish(recording);
}

} // namespace flagcost::explain
