#pragma once

#include "base/model/results.hpp"
#include "base/support/pattern.hpp"
#include "measure/suites/harness.hpp"

namespace flagcost::run {

// Takes one metric's number from a run's output.
class MetricReader {
public:
  explicit MetricReader(const Metric& metric) : _metric(metric), _pattern(metric.pattern) {}

  bool matches(std::string_view line) const { return match_in(line).has_value(); }

  // Returns the value in the metric's unit. Throws Error unless exactly one line gives a number,
  // and that number cannot be misread.
  Sample read(std::string_view output) const;

private:
  // Where the pattern has matched in a line, once the line's colours are taken out.
  struct Match {
    std::size_t start = 0; // of the number
    std::size_t size = 0;
    bool ends_with_number = false;
    bool starts_with_number = false; // or with one character before it
  };

  std::optional<Match> match_in(std::string_view line) const;
  // Each of these views lies within the one before it, and has no colours.
  double factor_for(std::string_view output, std::string_view line, std::string_view number) const;
  Sample read_number(std::string_view output, std::string_view line, const Match& match) const;

  Metric _metric;
  Pattern _pattern;
  mutable std::optional<std::string> _unit_so_far; // must stay the same from run to run
  mutable std::string _units_around;               // in the lines near the number
};

// What a run computed, as a hash by which runs are compared.
struct Output {
  static constexpr std::size_t excerpt_size = 4096;

  std::string sha256;
  std::string excerpt; // the beginning of the output, for messages
};

struct Reading {
  std::vector<Sample> samples;
  Output output;
  std::optional<std::vector<suites::Benchmark>> benchmarks; // if a suite has written its report
  std::string
      report; // the text itself, if the part has no harness because it only lists benchmarks
};

// Reads a workload's metrics and checked output from the files that a run left.
class OutputReader {
public:
  explicit OutputReader(const Workload& workload);

  // `seconds` is the run's time. Throws Error if a metric or something to check is not there.
  Reading read(const fs::path& stdout_file, const fs::path& stderr_file, const fs::path& folder,
               double seconds) const;

  // Is called before a run, so that one that writes nothing cannot pass with an earlier run's
  // files.
  void remove_checked_files(const fs::path& folder) const;

private:
  bool gives_metric(std::string_view line) const;
  void require_result(const fs::path& stdout_file) const;
  std::string checked_text(std::string_view out, std::string_view all) const;

  OutputCheck _check;
  Pattern _check_pattern;
  std::vector<std::optional<MetricReader>> _metrics; // the run's time needs no reader
  bool _has_patterns = false;
};

} // namespace flagcost::run
