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
  double factor_for(std::string_view unit, std::string_view line) const;
  Sample read_number(std::string_view line, std::string_view number) const;

  recipe::Metric _metric;
  Pattern _pattern;
  mutable std::optional<std::string> _meaning; // the unit of the numbers read so far
};

} // namespace flagcost::measure
