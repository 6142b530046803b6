#include "measure/stats/rounds.hpp"

#include <cmath>

namespace flagcost::stats {
namespace {

const RunRecord* successful_run(const std::vector<const RunRecord*>& round,
                                const std::string& variant) {
  const auto found = std::ranges::find(round, variant, &RunRecord::variant);
  return found != round.end() && (*found)->status == Status::ok ? *found : nullptr;
}

} // namespace

Rounds::Rounds(const std::vector<RunRecord>& runs, const std::string& workload, Phase phase) {
  for (const auto& run : runs) {
    if (run.phase == phase && run.workload == workload) {
      _by_number[{run.part, run.round}].push_back(&run);
    }
  }
}

std::map<std::string, Rounds> Rounds::by_workload(const std::vector<RunRecord>& runs, Phase phase) {
  std::map<std::string, Rounds> all;
  for (const auto& run : runs) {
    if (run.phase == phase) {
      all[run.workload]._by_number[{run.part, run.round}].push_back(&run);
    }
  }
  return all;
}

Rounds Rounds::of_part(unsigned part) const {
  Rounds own;
  own._by_number.insert(_by_number.lower_bound({part, 0}), _by_number.lower_bound({part + 1, 0}));
  return own;
}

std::vector<const RunRecord*> Rounds::runs_of(const std::string& variant) const {
  return transformed(pairs_of(variant, variant), &Pair::variant);
}

std::vector<Rounds::Pair> Rounds::pairs_of(const std::string& variant,
                                           const std::string& baseline) const {
  std::vector<Pair> pairs;
  for (const auto& [number, round] : _by_number) {
    const RunRecord* own = successful_run(round, variant);
    const Pair pair{baseline == variant ? own : successful_run(round, baseline), own};
    const bool is_whole = round.size() == round.front()->round_size;
    if (is_whole && pair.baseline && pair.variant) {
      pairs.push_back(pair);
    }
  }
  if (variant != baseline && !pairs.empty()) {
    const MethodId method = pairs.back().variant->method;
    std::erase_if(pairs, [&](const Pair& pair) { return pair.variant->method != method; });
  }
  return pairs;
}

bool has_values(const std::vector<Rounds::Pair>& pairs, std::size_t metric) {
  return std::ranges::all_of(pairs, [&](const Rounds::Pair& pair) {
    return pair.baseline->samples.at(metric).value > 0 &&
           pair.variant->samples.at(metric).value > 0;
  });
}

LogRatio log_ratio_of(const Rounds::Pair& pair, const Workload& workload, std::size_t metric,
                      CoreState state) {
  const Sample base = pair.baseline ? pair.baseline->samples.at(metric) : Sample{1, 0, 1, 1};
  const Sample& other = pair.variant->samples.at(metric);
  const double sign = workload.metrics.at(metric).cost_sign();
  // If only one of the two can be moved, the rounds still differ by its layouts.
  return {.value = sign * std::log(other.value_in(state) / base.value_in(state)),
          .layout = std::max(pair.variant->layout, pair.baseline ? pair.baseline->layout : 0),
          .resolution = std::max(base.step / base.value, other.step / other.value),
          .baseline_cost = pair.baseline ? std::pow(base.value_in(state), sign) : 0};
}

} // namespace flagcost::stats
