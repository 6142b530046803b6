#include "explain/profiling.hpp"

#include "host/facts.hpp"
#include "run/process_executor.hpp"
#include "stats/estimate.hpp"

#include "support/error.hpp"

#include <algorithm>
#include <cmath>

namespace flagcost::explain {
namespace {

Recording record_run(run::Executor& executor, const std::string& workload,
                     const std::string& variant) {
  Sampler sampler;
  Recording recording;
  const auto time_with_sampler = [&](const std::vector<run::ReadyRun>& runs) {
    std::vector<run::TimedOutcome> outcomes;
    recording = sampler.record([&] { outcomes = run::time_by_wall_clock(runs); });
    return outcomes;
  };
  const run::Attempt attempt = executor.run({{variant}}, time_with_sampler).front();
  if (attempt.failure) {
    fail("{} failed under {}: {}", workload, variant, attempt.failure->reason);
  }
  recording.limit_to(attempt.cpu_seconds);
  return recording;
}

// Other mitigations change a function's first instructions themselves, and that is its own cost.
Arrival arrival_under(const Variant& variant) {
  const Strings on_branches{"retpoline", "retpoline-plt", "lfence-thunk", "lfence-before-branch"};
  const bool only_branches = !variant.mitigations.empty() &&
                             std::ranges::all_of(variant.mitigations, [&](const std::string& name) {
                               return contains(on_branches, name) || name == "bind-now";
                             });
  return only_branches ? Arrival::opening : Arrival::first_instruction;
}

// One line of the ranking, round by round.
struct Series {
  std::vector<double> baseline;
  std::vector<double> variant;

  std::vector<double> added() const {
    std::vector<double> differences;
    std::ranges::transform(variant, baseline, std::back_inserter(differences), std::minus());
    return differences;
  }

  void add(const Series& other) {
    std::ranges::transform(baseline, other.baseline, baseline.begin(), std::plus());
    std::ranges::transform(variant, other.variant, variant.begin(), std::plus());
  }
};

double mean(const std::vector<double>& values) {
  return stats::plain_mean(values).centre;
}

FunctionCost cost_of(const Account& account, const Series& series, const stats::Estimate& whole) {
  stats::Estimate added = stats::plain_mean(series.added());
  const double share = added.centre == 0 ? 0 : added.centre / whole.centre;
  // A slow round raises the part and the whole alike, which leaves the share as it is.
  for (std::size_t round = 0; round < added.errors.size(); ++round) {
    added.errors[round] -= share * whole.errors[round];
  }
  return {account.name,
          account.kind,
          share,
          stats::standard_error(added) / std::abs(whole.centre),
          mean(series.baseline),
          mean(series.variant)};
}

} // namespace

Profiles take_profiles(Rebuilt& rebuilt, const MeasureSettings& settings, double seconds,
                       const fs::path& cache, Progress& progress) {
  constexpr std::size_t fewest_rounds = 5;
  std::map<std::string, run::VariantBuilds> builds;
  for (const Subject* subject : {&rebuilt.baseline, &rebuilt.variant}) {
    builds[subject->variant.name] = {{subject->build.tree}, subject->variant.settings};
  }
  run::ProcessExecutor executor(rebuilt.workload, builds, settings, usable_cpus(), cache, progress);
  if (const auto reason = executor.make_input(rebuilt.baseline.variant.name)) {
    fail("{}: {}", rebuilt.workload.name, *reason);
  }
  Profiles profiles;
  std::array turns{std::pair(&rebuilt.baseline, &profiles.baseline),
                   std::pair(&rebuilt.variant, &profiles.variant)};
  const Stopwatch clock;
  for (std::size_t round = 0; round <= fewest_rounds || clock.seconds() < seconds; ++round) {
    progress.status(fmt::format("sampling {}: round {}", rebuilt.workload.name, round + 1));
    for (const auto& [subject, taken] : turns) {
      const std::string& name = subject->variant.name;
      const Recording recording = record_run(executor, rebuilt.workload.name, name);
      profiles.counts_cycles = recording.counts_cycles;
      profiles.lost += recording.lost;
      if (round > 0) { // the first warms up
        taken->push_back(attribute(recording, *subject, arrival_under(rebuilt.variant.variant)));
      }
    }
    std::swap(turns[0], turns[1]);
  }
  return profiles;
}

bool is_slower(const Profiles& profiles) {
  std::vector<double> added;
  std::ranges::transform(profiles.variant, profiles.baseline, std::back_inserter(added),
                         std::minus(), &Profile::seconds, &Profile::seconds);
  const stats::Interval whole = stats::interval(stats::plain_mean(added));
  return whole.half_width && whole.centre > *whole.half_width;
}

void rank(const Profiles& profiles, Explanation& explanation) {
  constexpr std::size_t most_listed = 25;
  constexpr double least_share = 0.005;
  const std::size_t rounds = profiles.baseline.size();
  const Series empty{std::vector<double>(rounds), std::vector<double>(rounds)};
  std::map<Account, Series> all;
  Series total = empty;
  for (std::size_t round = 0; round < rounds; ++round) {
    for (const auto& [side, profile] : {std::pair{&Series::baseline, &profiles.baseline[round]},
                                        {&Series::variant, &profiles.variant[round]}}) {
      (total.*side)[round] = profile->seconds;
      for (const auto& [account, seconds] : profile->accounts) {
        (all.try_emplace(account, empty).first->second.*side)[round] = seconds;
      }
    }
  }
  const stats::Estimate whole = stats::plain_mean(total.added());
  std::vector<FunctionCost>& listed = explanation.functions;
  for (const auto& [account, series] : all) {
    listed.push_back(cost_of(account, series, whole));
  }
  std::ranges::sort(listed, std::greater(),
                    [](const FunctionCost& cost) { return std::abs(cost.share); });
  Series rest = empty;
  std::size_t others = 0;
  for (; !listed.empty() &&
         (listed.size() > most_listed || std::abs(listed.back().share) < least_share);
       listed.pop_back(), ++others) {
    rest.add(all.at({listed.back().kind, listed.back().name}));
  }
  listed.push_back(
      cost_of({"remainder", fmt::format("[remainder: {} more]", others)}, rest, whole));
  std::ranges::stable_sort(listed, std::greater(), &FunctionCost::share);

  const double reach = *stats::interval(whole).half_width;
  explanation.sampled = true;
  explanation.baseline_seconds = mean(total.baseline);
  explanation.variant_seconds = mean(total.variant);
  explanation.summary = fmt::format("A run takes {:.1f} ms of CPU time under {} and {:.1f} ms "
                                    "under {}: {:+.1f} ms ±{:.1f}, over {} rounds sampled by {}.",
                                    explanation.baseline_seconds * 1000, explanation.baseline,
                                    explanation.variant_seconds * 1000, explanation.variant,
                                    whole.centre * 1000, reach * 1000, rounds,
                                    profiles.counts_cycles ? "the cycle counter" : "the CPU clock");
  if (std::abs(whole.centre) <= reach) {
    explanation.summary +=
        " That difference is within the noise, so the shares say little; raise --max-time.";
  } else if (whole.centre < 0) {
    explanation.summary += " The shares are those of the time saved.";
  }
  if (profiles.lost > 0) {
    explanation.notes.push_back(
        fmt::format("The kernel dropped {}, as the machine was too busy to collect them.",
                    counted(profiles.lost, "sample")));
  }
}

} // namespace flagcost::explain
