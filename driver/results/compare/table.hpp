#pragma once

#include "base/model/results.hpp"
#include "measure/stats/estimate.hpp"

// The table that every format prints. Its text comes from users and from other programs, so a
// format must escape all of it.
namespace flagcost::compare {

// `tune` neither seeks nor claims a change that is smaller than this.
constexpr double least_worth_tuning = 0.03;

struct Slowdown {
  double ratio = 1;
  std::optional<std::pair<double, double>> interval; // the 95% confidence interval
  stats::Verdict verdict = stats::Verdict::unresolved;
  // An interval so wide that those of all the table's cells, or all its means, hold at once.
  std::optional<std::pair<double, double>> joint_interval = interval;
};

// The kind of data that a slowdown's interval comes from.
enum class Basis : std::uint8_t {
  paired,   // rounds that ran both the variant and its baseline
  unpaired, // separate runs, which do not show the variation from boot to boot
  repeated, // the spread between several files of one label
};

constexpr auto enum_names(Basis /*type*/) {
  return std::array{"paired", "unpaired", "repeated"};
}

// The logarithm of a slowdown is a sum of independent estimates, and this is one of them.
struct LogTerm {
  stats::Estimate estimate;
  bool spans_workloads = false; // its errors are those of whole boots, which all workloads share
};

// A cell's slowdown in one state of the core.
struct StateSlowdown {
  std::vector<LogTerm> log_ratio;
  std::size_t rounds = 0;
  Slowdown slowdown;

  StateSlowdown(std::vector<LogTerm> terms, std::size_t round_count, double precision);
};

struct Cell {
  Status status = Status::missing;
  std::string reason;  // why there is no value, or no slowdown
  bool absent = false; // the column's file does not have this row, which is no failure
  // The other fields are valid only if the status is ok.
  double value = 0; // is above zero
  std::optional<double> standard_error;
  std::vector<double> samples; // is empty for an identical build, which shows its baseline's value
  MethodId method = MethodId::automatic; // stays `automatic` if the method is not known
  std::optional<Slowdown> slowdown;      // is empty if the baseline, in another file, has no value
  Basis basis = Basis::paired;
  std::size_t layouts = 0; // how many the slowdown rests on, or 0 if there is none to tell of
  // Says how plain runs took over from the precise method, or why nothing was trimmed.
  std::string remark;
  bool is_plain = false;          // it comes from plain runs, in which the gauge is not read
  std::vector<LogTerm> log_ratio; // is empty for a baseline or an identical build
  // The value's logarithm, signed so that higher is worse, to compare across files.
  LogTerm log_cost;
  std::map<CoreState, LogTerm> log_cost_in; // the same for each pure state that has enough data
  // The state of the core that the slowdown describes, or the value if there is none to compare.
  std::optional<CoreState> core; // is empty if the gauge was not read

  std::map<CoreState, StateSlowdown> by_core; // has the pure states for which there is enough data

  bool has_value() const { return status == Status::ok; }
  bool is_compared() const { return has_value() && slowdown; }
  // Stores the terms in `log_ratio`, and sets the slowdown from their sum.
  void compare(std::vector<LogTerm> terms, double precision);
  // Sets the slowdown's joint interval, for this many comparisons.
  void compare_among(std::size_t comparisons);
};

struct Row {
  Metric metric;           // its unit may be empty
  std::vector<Cell> cells; // one per column
  std::string identity;    // if set, this matches the row across files instead of the metric's name
  bool in_means = true;    // is false for an imported reading of a sensor, or a mean of other rows
};

// What the gauge read during the runs of one build.
struct GaugeSummary {
  double quiet_share = 0; // of the time, including that in which runs were held back
  double load = 0;        // the share of the time in which they ran with a busy sibling
  double best_width = 0;
  std::pair<double, double> gigahertz; // of the slowest and the fastest runs, without outliers
};

// One workload's build in one column. Sizes and times are 0 if they are not known.
struct BuildSummary {
  BuildRecord record;
  std::optional<AuditVerdict> audit; // the weakest verdict among the promised mitigations
  std::int64_t peak_kib = 0;
  bool absent = false; // the column's file does not have this workload
  std::optional<GaugeSummary> gauge;
  // The ratio of the runs' CPU time to their baseline's in the same file. It is there only if it
  // parts from the ratio of their wall time.
  std::optional<Slowdown> cpu_slowdown;
  // The ratio of the runs' peak memory to their baseline's, if the two shared rounds.
  std::optional<Slowdown> memory_growth;

  // A workload without rows reports how its build went in this cell, which has no value.
  Cell as_cell() const { return {record.status, record.reason, absent}; }
};

// The part of the table that belongs to one workload.
struct Subtable {
  Workload workload; // `rows` says which of its metrics are shown, and in which order
  std::vector<BuildSummary> builds; // one per column
  std::vector<Row> rows;            // is empty if the workload was only built and audited
  bool in_geomean = false;

  bool has_values(std::size_t column) const;
  // Returns the column's cells that have no value. The rows of one workload may differ in status.
  std::vector<Cell> failed_cells(std::size_t column) const;
};

// An imported test that failed, and that has no row because it gives no number.
struct FailedTest {
  std::string title;
  std::string description;
};

// Results that were measured together on one machine: a result file, or a System of a
// composite.xml.
struct ResultSet {
  std::string name;    // is unique in the table, such as "Xeon 6338: mitigations=off"
  std::string machine; // is set only if the table has several machines
  std::string label;
  std::string file;
  std::string first_variant; // this variant's column gets the label alone as its title
  std::string started;
  Strings command_line;
  Facts facts;
  bool imported = false; // it comes from a composite.xml, so it was not audited
  std::vector<FailedTest> failed_tests;
};

// The columns of one machine stand next to each other.
struct Column {
  std::string machine;                  // is set only if the table has several machines
  std::string title;                    // is unique among the columns of the machine
  std::string variant;                  // the variant's name in the file that it comes from
  std::vector<std::size_t> result_sets; // has several indices if the label was repeated
};

// The columns of one machine. If the table has only one machine, its name is empty.
struct ColumnGroup {
  std::string machine;
  std::size_t first = 0;
  std::size_t end = 0;
};

// The growth that is allowed, as fractions. What has no limit is not gated.
struct Budget {
  std::optional<double> time;
  BudgetOn on = BudgetOn::rows;
  std::optional<double> size;
  std::optional<double> memory;

  bool is_set() const { return time || size || memory; }
};

// Why something fails a gate, with the gravest first.
enum class Breach : std::uint8_t { over, unmeasured, uncertain };

constexpr auto enum_names(Breach /*type*/) {
  return std::array{"over", "unmeasured", "uncertain"};
}

// The verdict on a budget.
struct Gate {
  // A name is empty if the failure is not that of one workload, metric or variant.
  struct Failure {
    std::string workload;
    std::string metric;
    std::string variant;
    std::string reason;
    Breach kind = Breach::unmeasured;
    std::optional<Slowdown> growth; // against the baseline, if it was measured
  };

  Budget budget;
  std::vector<Failure> failures; // by kind, and then with the largest growth first

  bool passed() const { return failures.empty(); }
};

struct Table {
  // `study.variants` has one entry per column, with a unique name and the name of the column that
  // it is compared with. The first column is a baseline, and there may be further ones.
  Study study;
  std::vector<Column> columns;
  std::vector<ResultSet> result_sets; // is never empty
  bool finished = false;
  std::vector<Subtable> subtables;
  std::vector<std::optional<Slowdown>> geomeans; // one per column
  std::size_t geomean_rows = 0;
  std::vector<Explanation> explanations;
  std::optional<Gate> gate; // formats show it first
  Strings warnings;     // reasons to doubt the comparison, which formats show before the numbers
  Strings input_notes;  // what came up while the files were read and filtered
  Strings command_line; // the arguments of the `flagcost report` that made the table, if one did

  std::optional<std::size_t> column_named(const std::string& name) const;
  std::size_t baseline_of(std::size_t column) const {
    return *column_named(study.variants[column].baseline);
  }
  bool is_baseline(std::size_t column) const { return study.variants[column].is_baseline(); }
  const ResultSet& result_set_of(std::size_t column) const {
    return result_sets[columns[column].result_sets.front()];
  }
  bool is_imported(std::size_t column) const { return result_set_of(column).imported; }
  bool has_values(std::size_t column) const;
  bool starts_group(std::size_t column) const {
    return column == 0 || columns[column - 1].machine != columns[column].machine;
  }
  std::vector<ColumnGroup> groups() const;
  // Calls `function` with the index of each column, and returns the results.
  auto per_column(const auto& function) const {
    return transformed(std::views::iota(std::size_t{0}, columns.size()), function);
  }
  // Lists the rows of all subtables in order, each with its subtable.
  std::vector<std::pair<const Subtable&, const Row&>> rows() const;
  std::size_t count_rows() const { return rows().size(); }
  // The size of a build's code divided by that of its baseline, if both are known.
  std::optional<double> code_growth(const Subtable& subtable, std::size_t column) const;

  // Computes the geometric means over the rows that every column has, with workloads weighted
  // equally. A column without any slowdown gets no mean, and does not keep rows from the others.
  void update_geomeans();
  // Gives each slowdown its joint interval.
  void correct_for_number_of_cells();
  // Whether the column's mean includes a build whose audit verdict `matches`.
  bool geomean_includes(std::size_t column, bool (*matches)(AuditVerdict)) const;
};

// Names the workloads whose core another process used too.
Strings workloads_beside_other_work(const Table& table);

// Returns the facts on which all result sets agree.
Facts common_facts(const std::vector<ResultSet>& result_sets);
std::string fact_or(const Facts& facts, const std::string& name, const std::string& otherwise);

Slowdown slowdown_of(const stats::Interval& log_ratio, double precision);
// Both are for slowdowns against the same baseline, and give nothing if either is missing.
std::optional<Slowdown> product(const std::optional<Slowdown>& one,
                                const std::optional<Slowdown>& other, double precision);
std::optional<Slowdown> quotient(const std::optional<Slowdown>& one,
                                 const std::optional<Slowdown>& other, double precision);
// Whether the interval excludes 1.
bool differs(const Slowdown& slowdown);
// Whether the joint interval does too. Among many cells, some differ by chance.
bool stands_out(const Slowdown& slowdown);

// Orders audit results by verdict, and then by the share of protected sites.
bool is_weaker(const Coverage& one, const Coverage& other);
// Returns the promised mitigation that is least well covered, or null if none is promised.
const Finding* weakest_coverage(const BuildRecord& build);

} // namespace flagcost::compare
