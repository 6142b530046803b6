#pragma once

#include "stats/verdict.hpp"
#include "store/results.hpp"

// The one model that every format prints.
namespace flagcost::report {

struct Slowdown {
  double ratio = 1;
  std::optional<std::pair<double, double>> interval; // 95%
  stats::Verdict verdict = stats::Verdict::unresolved;
};

struct Cell {
  Status status = Status::missing;
  std::string reason;
  // The rest holds only if the status is ok.
  double value = 0;
  std::optional<double> standard_error;
  std::vector<double> samples; // none for an identical build, which shows its baseline's value
  Method method = Method::automatic;
  Slowdown slowdown;
  stats::Estimate log_ratio;
};

struct Row {
  MetricRecord metric;
  std::vector<Cell> cells; // one per variant
};

struct BuildSummary {
  BuildRecord record;
  std::optional<std::string> audit;  // the weakest verdict among the promised mitigations
  std::optional<double> code_growth; // ratio to the baseline
  std::int64_t peak_kib = 0;
};

struct Section {
  WorkloadRecord workload;
  std::vector<BuildSummary> builds; // one per variant
  std::vector<Row> rows;
};

struct Table {
  StudyRecord study;
  bool finished = false;
  std::vector<Section> sections;
  std::vector<std::optional<Slowdown>> geomeans; // one per variant
  std::size_t geomean_rows = 0;
  Strings geomean_workloads;
};

// `baseline`, if given, replaces the study's own. Throws Error if there is no such variant.
Table make_table(const Results& results, const std::string& baseline = "");

// The promised mitigation that is least well covered, if any is promised.
const Coverage* weakest_coverage(const BuildRecord& build);

} // namespace flagcost::report
