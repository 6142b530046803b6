#pragma once

#include "report/page/markup.hpp"
#include "report/page/summary.hpp"

namespace flagcost::report::page {

// The logarithmic scale of the summary chart, on which twice as slow and twice as fast are equally
// far from 1. It draws in percentages of the enclosing <svg>'s width.
class RatioAxis {
public:
  explicit RatioAxis(const std::vector<Answer>& answers);

  // Round ratios, in order. 1 is among them.
  const std::vector<double>& ticks() const { return _ticks; }
  // From 0 to 100. What lies beyond an end is placed on it.
  double place(double ratio) const;

  void draw_labels(Markup& svg, int y) const;
  void draw_grid(Markup& svg) const;
  // A bar from 1 to the ratio, and a whisker that has no cap where it runs off the scale.
  void draw_bar(Markup& svg, const Slowdown& slowdown, int middle) const;

private:
  double _low = 1;
  double _high = 1;
  std::vector<double> _ticks;
};

} // namespace flagcost::report::page
