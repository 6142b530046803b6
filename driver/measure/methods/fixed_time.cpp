#include "measure/methods/fixed_time.hpp"

#include "measure/methods/slowed_run.hpp"

namespace flagcost::measure {
namespace {

using Attempts = std::vector<run::Attempt>;

std::ranges::minmax_result<double> range_of(const Attempts& runs, double Outcome::* seconds) {
  return std::ranges::minmax(
      transformed(runs, [&](const run::Attempt& run) { return run.outcome.*seconds; }));
}

// Plain runs of a program, and runs that were slowed.
struct Comparison {
  Attempts plain;
  Attempts slowed;
  Slowing slowing;
  unsigned cores = 1;

  // An ordinary program needs the same CPU time when it is slowed. One that works until its time is
  // up needs less. This holds if about half of its work or more is of that kind.
  bool does_less() const {
    constexpr double least_share = 0.45;
    return range_of(slowed, &Outcome::cpu_seconds).max <
           range_of(plain, &Outcome::cpu_seconds).min *
               (1 - least_share * (1 - 1.0 / slowing.factor));
  }

  // Half of what the pauses add to the time of an ordinary program.
  double slack_seconds() const {
    return 0.5 * (slowing.factor - 1) * range_of(plain, &Outcome::cpu_seconds).min / cores;
  }

  // One that does its work and then waits until its time is up only waits less.
  bool ends_no_later() const {
    return slowing.by_pauses && range_of(slowed, &Outcome::wall_seconds).max <
                                    range_of(plain, &Outcome::wall_seconds).min + slack_seconds();
  }

  // A busy machine can hold up plain runs as much as pauses do, but not by the same time in each.
  bool ends_on_time() const {
    Attempts all = plain;
    append(all, slowed);
    const auto [shortest, longest] = range_of(all, &Outcome::wall_seconds);
    return ends_no_later() && longest < 1.05 * shortest + 0.01;
  }

  bool takes_longer() const {
    return range_of(slowed, &Outcome::wall_seconds).min >
           1.25 * range_of(plain, &Outcome::wall_seconds).max;
  }

  // A program with a time limit that it usually keeps gives up when it is slowed enough. It has
  // then run for longer, and its result is another.
  bool gives_up() const {
    return takes_longer() &&
           slowed.back().reading.output.sha256 != plain.back().reading.output.sha256;
  }
};

// Returns whether the run was good.
bool add_run(Attempts& runs, Runner& runner, const std::string& variant, const run::Timer& timer) {
  runs.push_back(runner.executor().run({{variant}}, timer).front());
  return !runs.back().failure;
}

// A suspect is slowed so much that noise cannot feign the signs, in turn with plain runs. Other
// work on the core slows plain runs too, so one that still ends in its usual time is slowed yet
// more.
bool is_confirmed(Runner& runner, const std::string& variant, const Comparison& first) {
  constexpr std::size_t repeats = 3;
  for (const int factor : {4, 16}) {
    Comparison closer{.slowing = first.slowing, .cores = first.cores};
    closer.slowing.factor = factor;
    do {
      if (closer.slowed.size() == repeats) {
        return true;
      }
      if (!add_run(closer.slowed, runner, variant, slowing_timer(closer.slowing)) ||
          !add_run(closer.plain, runner, variant, run::time_by_wall_clock)) {
        return false;
      }
    } while ((closer.does_less() && !closer.gives_up()) || closer.ends_on_time());
    if (closer.takes_longer()) {
      break;
    }
  }
  return false;
}

} // namespace

bool runs_for_fixed_time(Runner& runner, const std::string& variant) {
  constexpr double least_cpu_seconds = 0.015; // a shorter run has too few pauses
  const Attempts& warm_ups = runner.warm_ups_of(variant);
  if (std::ranges::none_of(runner.workload().metrics, &Metric::is_run_time) ||
      range_of(warm_ups, &Outcome::cpu_seconds).min < least_cpu_seconds) {
    return false;
  }
  // Some programs fail if a library is preloaded, or if they are paused.
  for (const Slowing& slowing :
       {Slowing{2}, {.factor = 2, .by_cpu_clocks = false}, {.factor = 2, .by_pauses = false}}) {
    Comparison first{warm_ups, {}, slowing, std::max(warm_ups.back().used.cores, 1U)};
    if (add_run(first.slowed, runner, variant, slowing_timer(slowing))) {
      return (first.does_less() || first.ends_no_later()) && is_confirmed(runner, variant, first);
    }
  }
  return false;
}

} // namespace flagcost::measure
