#include "explain/attribution.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <span>

namespace flagcost::explain {
namespace {

using Branch = binary::CodeMap::Branch;
using Routine = binary::CodeMap::Routine;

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
    std::vector<Region> regions;  // the latest last
    std::vector<Spot> visited;    // one per function, the latest first
    std::map<Spot, Spot> reached; // by call: the function last seen to run on its behalf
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

  // Those branches of the spot's function that fit.
  static Spots branches_in(Spot spot, const auto& fits) {
    const Routine* routine = spot.routine();
    Spots found;
    for (const Branch& branch :
         routine ? std::span(routine->branches) : std::span<const Branch>()) {
      if (fits(branch)) {
        found.push_back({spot.program, branch.address});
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
  static Spots user_of(const Task& task, Spot inside, const Event& sample) {
    const auto leads_here = [&](const Branch& branch) {
      return branch.target != 0 &&
             inside.program->code.routine_at(branch.target) == inside.routine();
    };
    const auto jumps_from = [&](Spot from, bool returns_too) {
      return branches_in(from, [&](const Branch& branch) {
        return from.program == inside.program && branch.kind != Branch::Kind::indirect_call &&
               (returns_too || branch.kind != Branch::Kind::thunk_return) && leads_here(branch);
      });
    };
    for (const std::uint64_t word : std::span(sample.stack).first(2)) {
      const auto [program, call] = call_at(task, word);
      if (!call) {
        continue;
      }
      if (program == inside.program && leads_here(*call)) {
        return {{program, call->address}};
      }
      Spots jumps = call->kind == Branch::Kind::direct_call
                        ? jumps_from({program, call->target}, true)
                        : Spots();
      if (const auto callee = task.reached.find({program, call->address});
          jumps.empty() && callee != task.reached.end()) {
        jumps = jumps_from(callee->second, true);
      }
      if (!jumps.empty()) {
        return jumps;
      }
    }
    // Nearly every function returns, so having run lately is no sign of being the one.
    for (const Spot& earlier : task.visited) {
      if (Spots jumps = jumps_from(earlier, false); !jumps.empty()) {
        return jumps;
      }
    }
    return {};
  }

  // A sample is taken when the instructions that waited for a branch have finished, so the wait
  // shows at the branch's target.
  Spots sender_to(Task& task, Spot spot, const Event& sample) const {
    const auto& opening = spot.routine()->opening;
    const auto place =
        std::ranges::find_if(opening, [&](const auto& one) { return one.first == spot.address; });
    if (place == opening.end() || place->second >= sample.stack.size()) {
      return {};
    }
    const Spot entry{spot.program, spot.routine()->address};
    const auto [program, call] = call_at(task, sample.stack.at(place->second));
    if (!call) {
      return {};
    }
    task.reached[{program, call->address}] = entry;
    if (Spot{program, call->target} == entry ||
        (_arrival == Arrival::first_instruction && place != opening.begin())) {
      return {};
    }
    if (call->kind != Branch::Kind::direct_call) {
      return {{program, call->address}};
    }
    return branches_in({program, call->target}, [](const Branch& branch) {
      return branch.kind == Branch::Kind::indirect_jump;
    });
  }

  static void visit(Task& task, Spot spot) {
    constexpr std::size_t remembered = 32;
    std::erase_if(task.visited,
                  [&](const Spot& other) { return other.routine() == spot.routine(); });
    task.visited.insert(task.visited.begin(), spot);
    task.visited.resize(std::min(task.visited.size(), remembered));
  }

  void charge(Task& task, const Event& sample) {
    const std::optional<Spot> spot = spot_at(task, sample.address);
    if (!spot || !spot->routine()) {
      const Region* region = region_at(task, sample.address);
      const std::string file =
          region ? fs::path(region->mapping->file).filename().string() : "unknown code";
      _profile.accounts[{"library", file.starts_with('[') ? file : "[" + file + "]"}] +=
          sample.seconds;
      return;
    }
    Spots payers;
    if (spot->routine()->is_thunk || spot->routine()->is_plt) {
      payers = user_of(task, *spot, sample);
    } else {
      visit(task, *spot);
      _profile.hits[*spot] += sample.seconds;
      payers = sender_to(task, *spot, sample);
      if (payers.empty()) {
        payers = {*spot};
      }
    }
    if (payers.empty()) {
      _profile.accounts[{"remainder", "[thunks and stubs whose user is unknown]"}] +=
          sample.seconds;
      return;
    }
    _profile.accounts[{"function", payers.front().routine()->name}] += sample.seconds;
    _profile.spots[payers] += sample.seconds;
  }

  Subject& _subject;
  Arrival _arrival;
  std::map<std::uint32_t, Task> _tasks;
  Profile _profile;
};

double time_on_way_to(Spot jump, const std::map<Spot, double>& hits) {
  const Branch& branch =
      *std::ranges::find(jump.routine()->branches, jump.address, &Branch::address);
  return std::accumulate(hits.lower_bound({jump.program, branch.run_up}), hits.upper_bound(jump),
                         0.0, [](double sum, const auto& hit) { return sum + hit.second; });
}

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

SpotTimes times_of_spots(const std::vector<Profile>& profiles) {
  Profile mean;
  for (const auto& profile : profiles) {
    for (const auto& [spots, seconds] : profile.spots) {
      mean.spots[spots] += seconds / static_cast<double>(profiles.size());
    }
    for (const auto& [spot, seconds] : profile.hits) {
      mean.hits[spot] += seconds;
    }
  }
  SpotTimes times;
  for (const auto& [spots, seconds] : mean.spots) {
    const std::string& function = spots.front().routine()->name;
    std::vector<double> weights;
    weights.reserve(spots.size());
    for (const Spot& spot : spots) {
      weights.push_back(spots.size() == 1 ? 1 : time_on_way_to(spot, mean.hits));
    }
    const double all = std::accumulate(weights.begin(), weights.end(), 0.0);
    times.undecided[function] += all == 0 ? seconds : 0;
    for (std::size_t i = 0; all > 0 && i < spots.size(); ++i) {
      times.by_function[function][spots[i]] += seconds * weights[i] / all;
    }
  }
  return times;
}

} // namespace flagcost::explain
