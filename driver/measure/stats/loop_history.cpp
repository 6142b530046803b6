#include "measure/stats/loop_history.hpp"

#include "base/support/lists.hpp"
#include "measure/stats/estimate.hpp"

#include <cmath>
#include <numbers>

namespace flagcost::stats {

std::vector<Slice*> LoopHistory::OfVariant::add(std::span<Slice> slices) {
  // A slice was interrupted if it exceeds its own best time by far more than the others exceed
  // theirs.
  constexpr double median_deviations = 5;
  constexpr double least_excess = 0.02;
  const bool is_first = fewest_cycles.empty();
  fewest_cycles.resize(slices.size(), HUGE_VAL);
  std::map<CoreState, std::vector<Slice*>> by_state;
  for (std::size_t number = 0; Slice & slice : slices) {
    fewest_cycles[number] = std::min(fewest_cycles[number], slice.cycles);
    slice.work_cycles = slice.fewest_cycles = fewest_cycles[number];
    ++number;
    if (slice.counts && slice.state != CoreState::mixed) {
      by_state[slice.state].push_back(&slice);
    }
  }
  const auto excess_of = [](const Slice* slice) {
    return std::log(slice->cycles / slice->work_cycles);
  };
  std::vector<Slice*> interrupted;
  double all_cycles = 0;
  double lost_cycles = 0;
  for (const auto& [state, members] : by_state) {
    const double usual = median(transformed(members, excess_of));
    const double deviation = median(transformed(
        members, [&](const Slice* slice) { return std::abs(excess_of(slice) - usual); }));
    for (Slice* slice : members) {
      all_cycles += slice->cycles;
      if (excess_of(slice) > usual + median_deviations * deviation + least_excess) {
        // A spell of slightly slow slices is the processor's doing, as when it throttles vector
        // work.
        const bool is_in_spell = !interrupted.empty() && interrupted.back() + 1 == slice &&
                                 excess_of(slice) < usual + std::numbers::ln2;
        lost_cycles += is_in_spell ? 0 : slice->cycles - slice->work_cycles * std::exp(usual);
        interrupted.push_back(slice);
      }
    }
  }
  if (!is_first && all_cycles > 0) {
    lost_shares.push_back(lost_cycles / all_cycles);
  }
  return interrupted;
}

bool LoopHistory::OfVariant::mostly_loses_more_than(double share) const {
  return 2 * std::ranges::count_if(lost_shares, std::bind_front(std::less(), share)) >
         std::ssize(lost_shares);
}

void LoopHistory::review(const std::map<std::string, std::span<Slice>>& round,
                         double share_lost_by_gauge) {
  std::vector<Slice*> interrupted;
  for (const auto& [variant, slices] : round) {
    append(interrupted, _variants[variant].add(slices));
  }
  // A program loses more to an interrupt than the gauge does, because it must refill its caches.
  const double most_lost_share = 0.02 + 2 * share_lost_by_gauge;
  if (std::ranges::any_of(std::views::values(_variants), [&](const OfVariant& variant) {
        return variant.mostly_loses_more_than(most_lost_share);
      })) {
    for (Slice& slice : std::views::join(std::views::values(round))) {
      slice.work_cycles = slice.cycles;
    }
    return;
  }
  for (Slice* slice : interrupted) {
    slice->state = CoreState::mixed;
  }
}

} // namespace flagcost::stats
