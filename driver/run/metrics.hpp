#pragma once

#include "model/results.hpp"
#include "support/pattern.hpp"

namespace flagcost::run {

// Takes one metric's number from a run's output.
class MetricReader {
public:
  explicit MetricReader(const Metric& metric);

  bool matches(std::string_view line) const { return _pattern.find(line, 1).has_value(); }

  // Returns the value in the metric's unit. Throws Error unless exactly one line gives a number,
  // and
  // that number cannot be misread.
  Sample read(const Strings& output) const;

private:
  double factor_for(std::string_view unit, std::string_view line) const;
  Sample read_number(std::string_view line, std::string_view number) const;

  Metric _metric;
  Pattern _pattern;
  mutable std::optional<std::string> _unit_so_far; // must stay the same from run to run
};

} // namespace flagcost::run
