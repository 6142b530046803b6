#include "measure/stats/slices.hpp"

#include "base/support/quantity.hpp"
#include "measure/stats/estimate.hpp"

#include <cmath>
#include <numeric>

namespace flagcost::stats {
namespace {

// The state of a core changes within milliseconds. So the readings at the ends of a longer slice
// say little about its middle.
constexpr double longest_slice_seconds = 0.003;

// Returns whether a notable part of the time is in slices too long to have a state. An estimate for
// one state would then leave out the heavy part of the work.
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

// The means of a pass, over the slices of a run and those of its baseline that have the same
// numbers.
struct PairMeans {
  double own_cycles = 0;
  double baseline_cycles = 0;
  double baseline_seconds = 0;
};

// Groups the numbers of the slices that count by their length, in steps of a factor of six, which
// is more than a sibling can change it.
std::map<long, std::vector<std::size_t>> classes_by_length(std::span<const Slice> own,
                                                           std::span<const Slice> baseline) {
  const auto numbers =
      filtered(std::views::iota(std::size_t{0}, std::min(own.size(), baseline.size())),
               [&](std::size_t number) { return own[number].counts && baseline[number].counts; });
  const auto lengths = transformed(numbers, [&](std::size_t number) {
    return own[number].work_cycles + baseline[number].work_cycles;
  });
  const double usual = lengths.empty() ? 1 : median(lengths);
  std::map<long, std::vector<std::size_t>> classes;
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    classes[std::lround(std::log(lengths[index] / usual) / std::log(6))].push_back(numbers[index]);
  }
  return classes;
}

// Averages the pairs of slices that were both in this state. Long slices qualify less often than
// short ones, so each pair is weighted to stand for all slices of its length. Returns nothing if a
// length that holds a notable part of the work has no such pair.
std::optional<PairMeans> means_in(CoreState state, std::span<const Slice> own,
                                  std::span<const Slice> baseline) {
  constexpr double most_missing_share = 0.02;
  const std::size_t fewest_pairs = state == CoreState::mixed ? 1 : 3;
  PairMeans sums;
  std::size_t all_pairs = 0;
  double slices = 0;
  double work = 0;
  double missing_work = 0;
  for (const auto& [length, numbers] : classes_by_length(own, baseline)) {
    const auto pairs = filtered(numbers, [&](std::size_t number) {
      return state == CoreState::mixed ||
             (own[number].state == state && baseline[number].state == state);
    });
    for (const std::size_t number : numbers) {
      const double cycles = own[number].work_cycles + baseline[number].work_cycles;
      work += cycles;
      missing_work += pairs.empty() ? cycles : 0;
    }
    for (const std::size_t number : pairs) {
      const double weight = static_cast<double>(numbers.size()) / static_cast<double>(pairs.size());
      sums.own_cycles += weight * own[number].cycles;
      sums.baseline_cycles += weight * baseline[number].cycles;
      sums.baseline_seconds += weight * baseline[number].seconds;
      slices += weight;
    }
    all_pairs += pairs.size();
  }
  if (all_pairs < fewest_pairs || missing_work > most_missing_share * work) {
    return std::nullopt;
  }
  return PairMeans{sums.own_cycles / slices, sums.baseline_cycles / slices,
                   sums.baseline_seconds / slices};
}

// Returns the share of the work that lies in the longest slice, if that is far longer than most and
// the run makes only a part of the loop's passes. A run of another length would have one such slice
// more or fewer, so the run's value is no finer than this.
double share_of_rare_slice(std::span<const Slice> slices, const Slicing& slicing) {
  constexpr double far_longer = 6;
  const auto work = transformed(filtered(slices, &Slice::counts), &Slice::fewest_cycles);
  const double longest = work.empty() ? 0 : std::ranges::max(work);
  return slicing.passes < slicing.plain_passes && longest > 0 && longest > far_longer * median(work)
             ? longest / std::reduce(work.begin(), work.end())
             : 0;
}

// Returns the mean time of a pass in this state, or 0 if too few slices were in it.
double pass_seconds(std::span<const Slice> own, std::span<const Slice> baseline, CoreState state) {
  const auto alone = means_in(state, baseline, baseline);
  const auto paired = means_in(state, own, baseline);
  return alone && paired ? alone->baseline_seconds * paired->own_cycles / paired->baseline_cycles
                         : 0;
}

} // namespace

CoreState state_of_slice(std::span<const CoreState, 3> readings, double seconds) {
  const bool agree = std::ranges::count(readings, readings.front()) == std::ssize(readings);
  return agree && seconds <= longest_slice_seconds ? readings.front() : CoreState::mixed;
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
  Sample sample{.value = value_in(CoreState::mixed)};
  sample.step = sample.value * share_of_rare_slice(own, metric.slicing);
  if (!has_much_in_long_slices(own, metric.slicing) &&
      !has_much_in_long_slices(baseline, metric.slicing)) {
    sample.quiet = value_in(CoreState::quiet);
    sample.shared = value_in(CoreState::shared);
  }
  return sample;
}

} // namespace flagcost::stats
