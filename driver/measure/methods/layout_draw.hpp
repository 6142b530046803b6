#pragma once

#include "measure/methods/runner.hpp"

namespace flagcost::measure {

// Chooses the layout of each round for some variants that are measured together.
class LayoutDraw {
public:
  // Returns the layout that has had the fewest of these rounds, or 0 if no variant can be moved.
  // If all have had as many and `wants_more`, it first draws more, unless --layouts fixes them.
  unsigned next(Runner& runner, const Strings& variants,
                const std::vector<stats::Rounds::Pair>& rounds, bool wants_more);

  // Returns whether a later round could still have a layout that none has had.
  bool has_new(const MeasureSettings& settings, bool may_link) const;

private:
  unsigned _highest_used = 0;
  unsigned _count = 0;
  unsigned _linked = 0;
};

} // namespace flagcost::measure
