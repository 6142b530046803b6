#pragma once

#include "stats/estimate.hpp"
#include "store/results.hpp"

#include <map>

namespace flagcost {

// The runs of one workload that count: successful ones from whole rounds of one phase.
// The stopping rule and the reports both read through this, so they cannot disagree.
class Rounds {
public:
  struct Pair {
    const RunRecord* baseline;
    const RunRecord* variant;
  };

  // Refers to `runs`, which must not change meanwhile.
  Rounds(const std::vector<RunRecord>& runs, const std::string& workload,
         Phase phase = Phase::measure);
  // Of the runs that the statistics use, for every workload that has any.
  static std::map<std::string, Rounds> by_workload(const std::vector<RunRecord>& runs);
  Rounds() = default;

  std::vector<const RunRecord*> runs_of(const std::string& variant) const;
  // The rounds that have both, in order.
  std::vector<Pair> pairs_of(const std::string& variant, const std::string& baseline) const;

private:
  void drop_broken_rounds();

  std::map<unsigned, std::vector<const RunRecord*>> _by_number;
};

// Above zero is worse, whichever way the metric points.
std::vector<stats::LogRatio> log_ratios(const std::vector<Rounds::Pair>& pairs,
                                        const WorkloadRecord& workload, std::size_t metric);

} // namespace flagcost
