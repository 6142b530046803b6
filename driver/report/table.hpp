#pragma once

#include "stats/verdict.hpp"
#include "store/results.hpp"

// The one model that every format prints. All its text is foreign, and a format must escape it.
namespace flagcost::report {

struct Slowdown {
  double ratio = 1;
  std::optional<std::pair<double, double>> interval; // 95%
  stats::Verdict verdict = stats::Verdict::unresolved;
};

// What a slowdown's interval rests on.
enum class Basis : std::uint8_t {
  paired,   // rounds that ran both
  unpaired, // separate runs, without the variation from boot to boot
  repeated, // the spread between several files of one label
};

struct Cell {
  Status status = Status::missing;
  std::string reason; // why there is no value, or no slowdown
  // The rest holds only if the status is ok.
  double value = 0; // above zero
  std::optional<double> standard_error;
  std::vector<double> samples; // none for an identical build, which shows its baseline's value
  Method method = Method::automatic; // stays so where it is not known
  std::optional<Slowdown> slowdown;  // none if only another file could have given the baseline
  Basis basis = Basis::paired;
  stats::Estimate log_ratio;
  stats::Estimate log_cost; // for comparisons without pairs; higher is worse
};

// Within a column, rows of one workload may differ in status.
struct Row {
  MetricRecord metric;     // the unit may be empty
  std::vector<Cell> cells; // one per column
};

// Sizes and times are 0 where they are not known.
struct BuildSummary {
  BuildRecord record;
  std::optional<std::string> audit;  // the weakest verdict among the promised mitigations
  std::optional<double> code_growth; // ratio to the baseline
  std::int64_t peak_kib = 0;
};

struct Section {
  WorkloadRecord workload; // `rows` says which of its metrics are shown, and in which order
  std::vector<BuildSummary> builds; // one per column
  std::vector<Row> rows;            // at least one
};

// One sitting at one machine: a result file, or a System of a composite.xml.
struct Origin {
  std::string name;  // unique, such as "Xeon 6338: mitigations=off"
  std::string group; // its machine, if the table has several
  std::string label;
  std::string file;
  std::string started;
  Strings command_line;
  Facts facts;
  bool imported = false; // so not audited
};

// Where a variant stands in the table. The columns of a group are neighbours.
struct Column {
  std::string group;                // its machine, if the table has several
  std::string title;                // its name within the group
  std::string variant;              // its name within its file
  std::vector<std::size_t> origins; // more than one if its label was repeated
};

struct Table {
  // `study.variants` has one record per column, under a unique name, with the name of the column
  // that it is compared with. There may be several baselines; the first column is one.
  StudyRecord study;
  std::vector<Column> columns;
  std::vector<Origin> origins; // at least one
  bool finished = false;
  std::vector<Section> sections;
  std::vector<std::optional<Slowdown>> geomeans; // one per column
  std::size_t geomean_rows = 0;
  Strings geomean_workloads;
  Strings warnings;     // reasons to doubt the comparison; formats show them before the numbers
  Strings remarks;      // from reading the files; part of notes_on()
  Strings command_line; // of the `report` that made it, if one did

  std::size_t baseline_of(std::size_t column) const;
  bool is_imported(std::size_t column) const;
};

// Neighbouring columns of one machine. A table without machines has one group, with no name.
struct Group {
  std::string name;
  std::size_t first = 0;
  std::size_t end = 0;
};
std::vector<Group> groups_of(const Table& table);

// `baseline`, if given, replaces the study's own. Throws Error if there is no such variant.
Table make_table(const Results& results, const std::string& baseline = "");

// The promised mitigation that is least well covered, if any is promised.
const Coverage* weakest_coverage(const BuildRecord& build);

} // namespace flagcost::report
