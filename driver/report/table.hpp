#pragma once

#include "model/results.hpp"
#include "stats/verdict.hpp"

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

constexpr auto enum_names(Basis /*type*/) {
  return std::array{"paired", "unpaired", "repeated"};
}

// One of the independent estimates whose sum is a log ratio.
struct Term {
  stats::Estimate estimate;
  bool spans_workloads = false; // its errors are those of boots, and not of one workload's rounds
};

struct Cell {
  Status status = Status::missing;
  std::string reason;  // why there is no value, or no slowdown
  bool absent = false; // its file has no such row, which is no failure
  // The rest holds only if the status is ok.
  double value = 0; // above zero
  std::optional<double> standard_error;
  std::vector<double> samples; // none for an identical build, which shows its baseline's value
  MethodId method = MethodId::automatic; // stays so where it is not known
  std::optional<Slowdown> slowdown;      // none if only another file could have given the baseline
  Basis basis = Basis::paired;
  std::vector<Term> log_ratio; // none for a baseline or an identical build
  Term log_cost;               // for comparisons without pairs; higher is worse

  bool is_compared() const { return status == Status::ok && slowdown; }
  // Sets the slowdown from its terms.
  void compare(std::vector<Term> terms, double precision);
};

// Within a column, rows of one workload may differ in status.
struct Row {
  Metric metric;           // the unit may be empty
  std::vector<Cell> cells; // one per column
  std::string identity; // if its name is not what finds it in another file: its test and arguments
};

// Sizes and times are 0 where they are not known.
struct BuildSummary {
  BuildRecord record;
  std::optional<AuditVerdict> audit; // the weakest verdict among the promised mitigations
  std::optional<double> code_growth; // ratio to the baseline
  std::int64_t peak_kib = 0;
  bool absent = false; // its file does not have the workload

  void set_growth(const BuildRecord& baseline);
};

struct Section {
  Workload workload; // `rows` says which of its metrics are shown, and in which order
  std::vector<BuildSummary> builds; // one per column
  std::vector<Row> rows;            // none if it was only built and audited
  bool in_geomean = false;
};

// One sitting at one machine: a result file, or a System of a composite.xml.
struct Origin {
  std::string name;  // unique, such as "Xeon 6338: mitigations=off"
  std::string group; // its machine, if the table has several
  std::string label;
  std::string file;
  std::string first_variant; // the one that its label stands for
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
  Study study;
  std::vector<Column> columns;
  std::vector<Origin> origins; // at least one
  bool finished = false;
  std::vector<Section> sections;
  std::vector<std::optional<Slowdown>> geomeans; // one per column
  std::size_t geomean_rows = 0;
  std::vector<Explanation> explanations;
  Strings warnings;     // reasons to doubt the comparison; formats show them before the numbers
  Strings remarks;      // from reading the files; part of notes_on()
  Strings command_line; // of the `report` that made it, if one did

  std::size_t baseline_of(std::size_t column) const;
  bool is_imported(std::size_t column) const;
  std::size_t count_rows() const;
};

// Neighbouring columns of one machine. A table without machines has one group, with no name.
struct Group {
  std::string name;
  std::size_t first = 0;
  std::size_t end = 0;
};
std::vector<Group> groups_of(const Table& table);

struct Failure {
  Status status = Status::missing;
  std::string reason;
  bool absent = false;

  bool operator==(const Failure&) const = default;
};
// The different reasons for which a column lacks values, or the build's if there are no rows.
std::vector<Failure> failures_of(const Section& section, std::size_t column);
bool has_values(const Section& section, std::size_t column);

// Those on which all of them agree.
Facts common_facts(const std::vector<Origin>& origins);

// "leveldb: readrandom".
std::string row_name(const Section& section, const Row& row);

Slowdown slowdown_of(const stats::Interval& log_ratio, double precision);
// Whether the interval excludes 1.
bool differs(const Slowdown& slowdown);

// Whether a promised mitigation is not shown to be wholly there.
bool is_doubtful(AuditVerdict verdict);

// The promised mitigation that is least well covered, if any is promised.
const Coverage* weakest_coverage(const BuildRecord& build);

} // namespace flagcost::report
