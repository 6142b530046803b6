#pragma once

#include "measure/metrics.hpp"

namespace flagcost::measure {

// What a run computed, reduced so that runs can be compared.
struct Output {
  static constexpr std::size_t excerpt_size = 4096;

  std::string sha256;
  std::string excerpt; // its beginning, for messages
};

// Such as "'41' instead of '42'".
std::string describe_difference(const Output& found, const Output& expected);

// Reads a workload's metrics and checked output from the files that a run left.
class OutputReader {
public:
  explicit OutputReader(const recipe::Workload& workload);

  struct Reading {
    std::vector<Sample> samples;
    Output output;
  };

  // `seconds` is the run's time. Throws Error if a metric or something to check is not there.
  Reading read(const fs::path& stdout_file, const fs::path& stderr_file, const fs::path& folder,
               double seconds) const;

  // So that a run that writes nothing cannot pass on the files of the one before.
  void remove_checked_files(const fs::path& folder) const;

private:
  std::string checked_text(const Strings& out, const Strings& all) const;

  recipe::OutputCheck _check;
  Pattern _check_pattern;
  std::vector<std::optional<MetricReader>> _metrics; // none: the run's time
  bool _has_patterns = false;
};

} // namespace flagcost::measure
