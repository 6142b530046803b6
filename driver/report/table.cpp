#include "report/table.hpp"

#include "store/pairs.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <cmath>

namespace flagcost::report {
namespace {

const Slowdown no_difference{1, {{1, 1}}, stats::Verdict::identical};

Slowdown slowdown_of(const stats::Interval& log_ratio, double precision) {
  Slowdown slowdown{.ratio = std::exp(log_ratio.centre),
                    .verdict = stats::verdict_of(log_ratio, precision)};
  if (const auto half = log_ratio.half_width) {
    slowdown.interval = {std::exp(log_ratio.centre - *half), std::exp(log_ratio.centre + *half)};
  }
  return slowdown;
}

void set_value(Cell& cell, const std::vector<const RunRecord*>& runs, std::size_t metric) {
  for (const auto* run : runs) {
    cell.samples.push_back(run->samples.at(metric).value);
  }
  const stats::Estimate estimate = stats::trimmed_mean(cell.samples);
  cell.value = estimate.centre;
  cell.method = runs.front()->method;
  if (estimate.freedom > 0) {
    cell.standard_error = stats::standard_error(estimate);
  }
}

// Makes the cells of one workload.
class SectionMaker {
public:
  SectionMaker(const Results& results, const WorkloadRecord& workload)
      : _results(results), _workload(workload), _rounds(results.runs, workload.name) {}

  Section make(const std::vector<VariantRecord>& variants) const {
    Section section{.workload = _workload};
    for (const auto& metric : _workload.metrics) {
      section.rows.push_back({.metric = metric});
    }
    for (const auto& variant : variants) {
      section.builds.push_back(summary_of(variant));
      for (std::size_t metric = 0; metric < section.rows.size(); ++metric) {
        section.rows[metric].cells.push_back(cell_of(variant, metric));
      }
    }
    return section;
  }

private:
  BuildRecord build(const std::string& variant) const {
    return _results.build(_workload.name, variant);
  }

  const std::string& ran_with(const std::string& variant) const {
    return std::ranges::find(_results.study.variants, variant, &VariantRecord::name)->baseline;
  }

  // An identical build was not run: its samples are those of the baseline that it was run with.
  std::string measured_as(const std::string& variant) const {
    return build(variant).identical ? ran_with(variant) : variant;
  }

  stats::Estimate compare(const std::string& variant, const std::string& baseline,
                          std::size_t metric) const {
    const auto paired = [&](const std::string& one, const std::string& other) {
      const auto pairs = _rounds.pairs_of(one, other);
      if (pairs.empty()) {
        fail("the result file has no round with both {} and {}; it is damaged", one, other);
      }
      return stats::estimate_log_ratio(log_ratios(pairs, _workload, metric));
    };
    if (!_rounds.pairs_of(variant, baseline).empty()) {
      return paired(variant, baseline);
    }
    // Under --baseline the two may never have met, but both have met the study's own baseline.
    return stats::difference(paired(variant, ran_with(variant)),
                             paired(baseline, ran_with(baseline)));
  }

  // A baseline runs under both methods. Lockstep's switching adds a little to a value, so the
  // runs on their own are shown where there are any.
  std::vector<const RunRecord*> shown_runs(const std::string& variant) const {
    auto runs = _rounds.runs_of(variant);
    if (std::ranges::count(runs, Method::alternate, &RunRecord::method) > 0) {
      std::erase_if(runs, [](const RunRecord* run) { return run->method != Method::alternate; });
    }
    return runs;
  }

  BuildSummary summary_of(const VariantRecord& variant) const {
    BuildSummary summary{.record = build(variant.name)};
    if (const Coverage* weakest = weakest_coverage(summary.record)) {
      summary.audit = weakest->verdict;
    }
    if (const auto base = build(variant.baseline).code_bytes;
        base > 0 && summary.record.code_bytes > 0) {
      summary.code_growth =
          static_cast<double>(summary.record.code_bytes) / static_cast<double>(base);
    }
    for (const auto* run : _rounds.runs_of(measured_as(variant.name))) {
      summary.peak_kib = std::max(summary.peak_kib, run->peak_kib);
    }
    return summary;
  }

  Cell cell_of(const VariantRecord& variant, std::size_t metric) const {
    if (const BuildRecord own = build(variant.name); own.status != Status::ok) {
      return {.status = own.status, .reason = own.reason};
    }
    if (const Status base = build(variant.baseline).status; base != Status::ok) {
      return {.reason = fmt::format("there is nothing to compare with, as {} is {}",
                                    variant.baseline, name_of(base))};
    }
    const std::string measured = measured_as(variant.name);
    const std::string baseline = measured_as(variant.baseline);
    if (_rounds.runs_of(measured).empty() || _rounds.runs_of(baseline).empty()) {
      return {.reason = "the study stopped before a whole round; continue it with --resume"};
    }
    Cell cell{.status = Status::ok, .slowdown = no_difference};
    set_value(cell, shown_runs(measured), metric);
    if (measured != baseline) {
      cell.log_ratio = compare(measured, baseline, metric);
      cell.slowdown =
          slowdown_of(stats::interval(cell.log_ratio), _results.study.settings.precision);
    } else if (measured != variant.name) {
      cell.samples.clear();
      cell.method = Method::automatic;
    }
    return cell;
  }

  const Results& _results;
  const WorkloadRecord& _workload;
  Rounds _rounds;
};

// All rows of a workload come from the same runs, so a variant has all of them or none.
bool has_values(const Section& section, std::size_t column) {
  return !section.rows.empty() && section.rows.front().cells[column].status == Status::ok;
}

Slowdown geomean_of(const std::vector<const Section*>& sections, std::size_t column,
                    double precision) {
  std::vector<stats::Estimate> workloads;
  bool all_identical = true;
  for (const auto* section : sections) {
    std::vector<stats::Estimate> rows;
    for (const auto& row : section->rows) {
      const bool identical = row.cells[column].slowdown->verdict == stats::Verdict::identical;
      rows.push_back(identical ? stats::Estimate{.freedom = 1} : row.cells[column].log_ratio);
      all_identical = all_identical && identical;
    }
    workloads.push_back(stats::mean_of_dependent(rows));
  }
  return all_identical ? no_difference
                       : slowdown_of(stats::mean_of_independent(workloads), precision);
}

// Over the workloads that every column has. A column with no value at all is left out instead.
void add_geomeans(Table& table) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.study.variants.size(); ++column) {
    if (std::ranges::any_of(table.sections,
                            [&](auto& section) { return has_values(section, column); })) {
      columns.push_back(column);
    }
  }
  std::vector<const Section*> shared;
  for (const auto& section : table.sections) {
    if (!columns.empty() && std::ranges::all_of(columns, [&](std::size_t column) {
          return has_values(section, column);
        })) {
      shared.push_back(&section);
      table.geomean_rows += section.rows.size();
      table.geomean_workloads.push_back(section.workload.name);
    }
  }
  table.geomeans.resize(table.study.variants.size());
  for (const std::size_t column : columns) {
    if (!shared.empty()) {
      table.geomeans[column] = geomean_of(shared, column, table.study.settings.precision);
    }
  }
}

// Makes `name` the first column, and the baseline of every variant that shares its own.
void rebase(std::vector<VariantRecord>& variants, const std::string& name) {
  const auto chosen = std::ranges::find(variants, name, &VariantRecord::name);
  if (chosen == variants.end()) {
    Strings names;
    std::ranges::transform(variants, std::back_inserter(names), &VariantRecord::name);
    fail("--baseline: there is no variant '{}'; {}", name, suggestion(name, names));
  }
  const std::string former = chosen->baseline;
  for (auto& variant : variants) {
    variant.baseline = variant.baseline == former ? name : variant.baseline;
  }
  std::rotate(variants.begin(), chosen, chosen + 1);
}

} // namespace

const Coverage* weakest_coverage(const BuildRecord& build) {
  const auto strength = [](const Coverage& coverage) {
    static const Strings order{"absent", "partial", "unverifiable", "full", "no-sites"};
    return std::pair(std::ranges::find(order, coverage.verdict) - order.begin(),
                     static_cast<double>(coverage.protected_sites) /
                         static_cast<double>(std::max<std::uint64_t>(coverage.total_sites, 1)));
  };
  const auto weakest = std::ranges::min_element(build.coverage, {}, strength);
  return weakest == build.coverage.end() ? nullptr : &*weakest;
}

std::size_t Table::baseline_of(std::size_t column) const {
  const auto found =
      std::ranges::find(study.variants, study.variants[column].baseline, &VariantRecord::name);
  return static_cast<std::size_t>(found - study.variants.begin());
}

bool Table::is_imported(std::size_t column) const {
  return origins[columns[column].origins.front()].imported;
}

std::vector<Group> groups_of(const Table& table) {
  std::vector<Group> groups;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (groups.empty() || groups.back().name != table.columns[column].group) {
      groups.push_back({table.columns[column].group, column});
    }
    groups.back().end = column + 1;
  }
  return groups;
}

Table make_table(const Results& results, const std::string& baseline) {
  Table table{.study = results.study, .finished = results.finished};
  if (!baseline.empty()) {
    rebase(table.study.variants, baseline);
  }
  const StudyRecord& study = results.study;
  table.origins = {{.name = study.label.empty() ? study.name : study.label,
                    .label = study.label,
                    .started = study.started,
                    .command_line = study.command_line,
                    .facts = study.machine}};
  for (const auto& variant : table.study.variants) {
    table.columns.push_back({.title = variant.name, .variant = variant.name, .origins = {0}});
  }
  for (const auto& workload : results.study.workloads) {
    table.sections.push_back(SectionMaker(results, workload).make(table.study.variants));
  }
  add_geomeans(table);
  return table;
}

} // namespace flagcost::report
