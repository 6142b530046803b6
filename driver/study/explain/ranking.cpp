#include "measure/stats/estimate.hpp"
#include "study/explain/profile.hpp"

#include <set>
#include <valarray>

namespace flagcost::explain {
namespace {

using RankingKeys = std::set<RankingKey>;

RankingKeys all_keys(const Profiles& profiles) {
  RankingKeys keys;
  for (const Profile* profile : {&profiles.baseline, &profiles.variant}) {
    for (const auto& run : profile->runs) {
      std::ranges::copy(std::views::keys(run), std::inserter(keys, keys.end()));
    }
  }
  return keys;
}

// The time that these entries of the ranking took together, in each round.
std::valarray<double> seconds_in(const RankingKeys& keys, const Profile& profile) {
  std::valarray<double> seconds(profile.runs.size());
  for (std::size_t round = 0; round < seconds.size(); ++round) {
    for (const RankingKey& key : keys) {
      seconds[round] += profile.runs[round].contains(key) ? profile.runs[round].at(key) : 0;
    }
  }
  return seconds;
}

double mean_seconds_in(const RankingKeys& keys, const Profile& profile) {
  return stats::plain_mean(seconds_in(keys, profile)).centre;
}

stats::Estimate added_seconds_in(const RankingKeys& keys, const Profiles& profiles) {
  const std::valarray<double> added =
      seconds_in(keys, profiles.variant) - seconds_in(keys, profiles.baseline);
  return stats::plain_mean(added);
}

// Makes one entry with this name out of all the `keys`. `whole` is all the added time.
FunctionCost cost_of(const RankingKey& name, const RankingKeys& keys, const Profiles& profiles,
                     const stats::Estimate& whole) {
  stats::Estimate added = added_seconds_in(keys, profiles);
  const double share = added.centre == 0 ? 0 : added.centre / whole.centre;
  // A slow round raises the part and the whole alike, which leaves the share as it is.
  for (std::size_t round = 0; round < added.errors.size(); ++round) {
    added.errors[round] -= share * whole.errors[round];
  }
  return {.name = name.second,
          .kind = name.first,
          .share = share,
          .share_error = stats::standard_error(added) / std::abs(whole.centre),
          .baseline_seconds = mean_seconds_in(keys, profiles.baseline),
          .variant_seconds = mean_seconds_in(keys, profiles.variant)};
}

} // namespace

bool is_slower(const Profiles& profiles) {
  const stats::Interval whole = stats::interval(added_seconds_in(all_keys(profiles), profiles));
  return whole.half_width && whole.centre > *whole.half_width;
}

void rank_functions(Explanation& explanation, const Profiles& profiles) {
  constexpr std::size_t most_listed = 25;
  constexpr double least_share = 0.005;
  const RankingKeys all = all_keys(profiles);
  const stats::Estimate whole = added_seconds_in(all, profiles);
  std::vector<FunctionCost>& listed = explanation.functions;
  for (const RankingKey& key : all) {
    listed.push_back(cost_of(key, {key}, profiles, whole));
  }
  std::ranges::sort(listed, std::greater(),
                    [](const FunctionCost& cost) { return std::abs(cost.share); });
  RankingKeys rest;
  while (!listed.empty() &&
         (listed.size() > most_listed || std::abs(listed.back().share) < least_share)) {
    rest.emplace(listed.back().kind, listed.back().name);
    listed.pop_back();
  }
  const RankingKey remainder{CodeKind::remainder, fmt::format("[remainder: {} more]", rest.size())};
  listed.push_back(cost_of(remainder, rest, profiles, whole));
  std::ranges::stable_sort(listed, std::greater(), &FunctionCost::share);

  const double noise = *stats::interval(whole).half_width;
  explanation.sampled = true;
  explanation.baseline_seconds = mean_seconds_in(all, profiles.baseline);
  explanation.variant_seconds = mean_seconds_in(all, profiles.variant);
  explanation.summary = fmt::format("A run takes {:.1f} ms of CPU time under {} and {:.1f} ms "
                                    "under {}: {:+.1f} ms ±{:.1f}, over {} rounds sampled by {}.",
                                    explanation.baseline_seconds * 1000, explanation.baseline,
                                    explanation.variant_seconds * 1000, explanation.variant,
                                    whole.centre * 1000, noise * 1000, profiles.variant.runs.size(),
                                    profiles.counts_cycles ? "the cycle counter" : "the CPU clock");
  if (std::abs(whole.centre) <= noise) {
    explanation.summary +=
        " That difference is within the noise, so the shares say little; raise --max-time.";
  } else if (whole.centre < 0) {
    explanation.summary += " The shares are those of the time saved.";
  }
  if (profiles.lost_samples > 0) {
    explanation.notes.push_back(
        fmt::format("The kernel dropped {}, as the machine was too busy to collect them.",
                    counted(profiles.lost_samples, "sample")));
  }
}

} // namespace flagcost::explain
