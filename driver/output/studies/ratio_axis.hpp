#pragma once

#include "base/support/markup.hpp"
#include "output/studies/summary.hpp"

namespace flagcost::output {

// The logarithmic scale of the summary chart, on which twice as slow and twice as fast are equally
// far from 1. It draws in percentages of the enclosing <svg>'s width.
class RatioAxis {
public:
  explicit RatioAxis(const std::vector<ColumnSummary>& summaries);

  void draw_labels(Markup& svg, int y) const;
  void draw_grid(Markup& svg) const;
  // Draws a bar from 1 to the ratio, and a whisker that has no cap where it runs off the scale.
  void draw_bar(Markup& svg, const Slowdown& slowdown, int middle) const;

private:
  // Returns a position from 0 to 100. A ratio beyond the scale is placed at its end.
  double place(double ratio) const;

  double _low = 1;
  double _high = 1;
  std::vector<double> _ticks; // round ratios in order, among them 1
};

} // namespace flagcost::output
