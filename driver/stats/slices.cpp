#include "stats/slices.hpp"

#include "stats/estimate.hpp"
#include "support/quantity.hpp"

#include <cmath>

namespace flagcost::stats {
namespace {

// A sibling comes and goes within milliseconds, so the ends of a longer slice say little of it.
constexpr double longest_slice_seconds = 0.003;

// Without such slices, the others would stand for only the light part of the work.
bool has_much_in_long_slices(std::span<const Slice> slices, const Slicing& slicing) {
  constexpr double most_share = 0.05;
  double all = 0;
  double in_long_ones = 0;
  for (const Slice& slice : slices) {
    const double seconds =
        slice.counts ? slice.seconds * static_cast<double>(slicing.passes_per_slice) : 0;
    all += seconds;
    in_long_ones += seconds > longest_slice_seconds ? seconds : 0;
  }
  return in_long_ones > most_share * all;
}

// Returns the mean time of a pass in this state, or 0 if too few pairs of slices were in it.
double pass_seconds(std::span<const Slice> own, std::span<const Slice> baseline, CoreState state) {
  const std::size_t fewest_pairs = state == CoreState::mixed ? 1 : 3;
  const auto counts = [&](const Slice& slice) {
    return slice.counts && (state == CoreState::mixed || slice.state == state);
  };
  double baseline_seconds = 0;
  double baseline_slices = 0;
  double paired_own = 0;
  double paired_baseline = 0;
  std::size_t pairs = 0;
  for (std::size_t number = 0; number < std::min(own.size(), baseline.size()); ++number) {
    if (counts(baseline[number])) {
      baseline_seconds += baseline[number].seconds;
      ++baseline_slices;
      if (counts(own[number])) {
        paired_own += own[number].cycles;
        paired_baseline += baseline[number].cycles;
        ++pairs;
      }
    }
  }
  return pairs < fewest_pairs ? 0
                              : baseline_seconds / baseline_slices * paired_own / paired_baseline;
}

} // namespace

CoreState state_of_slice(std::span<const CoreState, 3> readings, double seconds) {

  const bool agree = std::ranges::count(readings, readings.front()) == std::ssize(readings);
  return agree && seconds <= longest_slice_seconds ? readings.front() : CoreState::mixed;
}

void set_aside_interrupted(std::span<Slice> slices, std::vector<double>& fewest_cycles) {
  constexpr double median_deviations = 5;
  constexpr double least_excess = 0.02;
  fewest_cycles.resize(slices.size(), HUGE_VAL);
  std::vector<double> excesses;
  for (std::size_t number = 0; number < slices.size(); ++number) {
    fewest_cycles[number] = std::min(fewest_cycles[number], slices[number].cycles);
    excesses.push_back(std::log(slices[number].cycles / fewest_cycles[number]));
  }
  for (const CoreState state : pure_states) {
    const auto members =
        filtered(std::views::iota(std::size_t{0}, slices.size()), [&](std::size_t number) {
          return slices[number].counts && slices[number].state == state;
        });
    if (members.empty()) {
      continue;
    }
    const double usual =
        median(transformed(members, [&](std::size_t number) { return excesses[number]; }));
    const double deviation = median(transformed(
        members, [&](std::size_t number) { return std::abs(excesses[number] - usual); }));
    for (const std::size_t number : members) {
      if (excesses[number] > usual + median_deviations * deviation + least_excess) {
        slices[number].state = CoreState::mixed;
      }
    }
  }
}

Sample sample_of_slices(std::span<const Slice> own, std::span<const Slice> baseline,
                        const Metric& metric) {
  const Strings unit = split(metric.unit, '/');
  const bool is_time = metric.better == Better::lower;
  const double unit_seconds = seconds_per(is_time ? unit.front() : unit.back()).value_or(1);
  const auto value_in = [&](CoreState state) {
    const double time = pass_seconds(own, baseline, state) / metric.slicing.per_pass / unit_seconds;
    return is_time || time == 0 ? time : 1 / time;
  };
  if (has_much_in_long_slices(own, metric.slicing) ||
      has_much_in_long_slices(baseline, metric.slicing)) {
    return {.value = value_in(CoreState::mixed)};
  }
  return {.value = value_in(CoreState::mixed),
          .quiet = value_in(CoreState::quiet),
          .shared = value_in(CoreState::shared)};
}

} // namespace flagcost::stats
