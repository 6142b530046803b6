#pragma once

#include "recipe/recipe.hpp"
#include "store/results.hpp"
#include "support/pattern.hpp"

namespace flagcost::measure {

// Takes one metric's number from a run's output.
class MetricReader {
public:
  explicit MetricReader(const recipe::Metric& metric);

  bool matches(std::string_view line) const { return _pattern.find(line, 1).has_value(); }

  // In the metric's unit. Throws Error unless exactly one line gives one unambiguous number.
  Sample read(const Strings& output) const;

private:
  Sample read_number(std::string_view line, std::string_view number) const;

  recipe::Metric _metric;
  Pattern _pattern;
};

} // namespace flagcost::measure
