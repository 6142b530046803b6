#pragma once

#include "base/model/core_state.hpp"

#include <map>
#include <span>
#include <string>
#include <vector>

namespace flagcost::stats {

// What the runs so far have shown of one loop. It tells a slice that was interrupted from one that
// has more work: the latter is as long in every run, so it stays, however rare it is.
class LoopHistory {
public:
  // Gives the interrupted slices of a round the state `mixed`, and sets each slice's `work_cycles`.
  //
  // Some programs have heavy passes in other places in each run, which look like interruptions.
  // Such a program seems to lose much more time to interruptions than the gauge does. If one
  // variant mostly does, all slices keep their state.
  void review(const std::map<std::string, std::span<Slice>>& round, double share_lost_by_gauge);

private:
  struct OfVariant {
    std::vector<double> fewest_cycles; // by slice
    std::vector<double> lost_shares;   // of each run's time, to what looked like interruptions

    // Adds a run, and returns the slices that look interrupted.
    std::vector<Slice*> add(std::span<Slice> slices);
    bool mostly_loses_more_than(double share) const;
  };

  std::map<std::string, OfVariant> _variants;
};

} // namespace flagcost::stats
