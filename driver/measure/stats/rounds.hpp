#pragma once

#include "base/model/results.hpp"
#include "measure/stats/log_ratio.hpp"

namespace flagcost::stats {

// The runs of one workload that count: the successful ones from the whole rounds of one phase. The
// stopping rule and the reports both get their runs from here, so they cannot disagree.
class Rounds {
public:
  struct Pair {
    const RunRecord* baseline;
    const RunRecord* variant;
  };

  // Keeps pointers into `runs`, which must not change while this object is used.
  Rounds(const std::vector<RunRecord>& runs, const std::string& workload,
         Phase phase = Phase::measure);
  // Returns the rounds of one phase for every workload that has any.
  static std::map<std::string, Rounds> by_workload(const std::vector<RunRecord>& runs, Phase phase);
  Rounds() = default;

  // Returns those of one part of a suite.
  Rounds of_part(unsigned part) const;

  std::vector<const RunRecord*> runs_of(const std::string& variant) const;
  // Returns one pair for each round in which both ran, in the order of the rounds. If the variant
  // has changed its method, only the rounds of the last one count.
  std::vector<Pair> pairs_of(const std::string& variant, const std::string& baseline) const;

private:
  std::map<std::pair<unsigned, unsigned>, std::vector<const RunRecord*>>
      _by_number; // and part, first
};

// Whether a row has a value in all these runs. A benchmark of a suite that has failed has none.
bool has_values(const std::vector<Rounds::Pair>& pairs, std::size_t metric);

// Returns the log of a pair's ratio in one state of the core, which its runs must have a value for.
// Above zero is worse, whichever way the metric points. A missing baseline counts as 1.
LogRatio log_ratio_of(const Rounds::Pair& pair, const Workload& workload, std::size_t metric,
                      CoreState state);

} // namespace flagcost::stats
