#include "report/geomean.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace flagcost::report {
namespace {

using SharedRows = std::vector<std::vector<const Row*>>; // by workload

// Terms in the same place of rows of one workload come from the same runs, and are added run by
// run. That is right for rows that happen to be independent, too.
Slowdown geomean_of(const SharedRows& workloads, std::size_t column, double precision) {
  using Units = std::tuple<std::size_t, std::size_t, std::size_t>; // workload, place, their number
  std::map<Units, std::vector<stats::Estimate>> dependent;
  for (std::size_t workload = 0; workload < workloads.size(); ++workload) {
    const double weight = 1 / static_cast<double>(workloads.size() * workloads[workload].size());
    for (const Row* row : workloads[workload]) {
      std::size_t place = 0;
      for (const auto& [estimate, spans_workloads] : row->cells[column].log_ratio) {
        dependent[{spans_workloads ? workloads.size() : workload, place++, estimate.errors.size()}]
            .push_back(stats::scaled(estimate, weight));
      }
    }
  }
  std::vector<Term> terms;
  terms.reserve(dependent.size());
  for (const auto& [units, estimates] : dependent) {
    terms.push_back({stats::scaled(stats::mean_of_dependent(estimates),
                                   static_cast<double>(estimates.size()))});
  }
  Cell mean;
  mean.compare(std::move(terms), precision);
  return *mean.slowdown;
}

} // namespace

void add_geomeans(Table& table) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (std::ranges::any_of(table.sections, [&](const Section& section) {
          return std::ranges::any_of(
              section.rows, [&](const Row& row) { return row.cells[column].is_compared(); });
        })) {
      columns.push_back(column);
    }
  }
  SharedRows shared;
  table.geomean_rows = 0;
  for (auto& section : table.sections) {
    std::vector<const Row*> rows;
    for (const auto& row : section.rows) {
      if (!columns.empty() && std::ranges::all_of(columns, [&](std::size_t column) {
            return row.cells[column].is_compared();
          })) {
        rows.push_back(&row);
      }
    }
    table.geomean_rows += rows.size();
    section.in_geomean = !rows.empty();
    if (section.in_geomean) {
      shared.push_back(std::move(rows));
    }
  }
  table.geomeans.assign(table.columns.size(), std::nullopt);
  for (const std::size_t column : columns) {
    if (!shared.empty()) {
      table.geomeans[column] = geomean_of(shared, column, table.study.settings.precision);
    }
  }
}

bool geomean_rests_on(const Table& table, std::size_t column, bool (*matters)(AuditVerdict)) {
  return table.geomeans[column] && std::ranges::any_of(table.sections, [&](const Section& section) {
           const auto& audit = section.builds[column].audit;
           return section.in_geomean && audit && matters(*audit);
         });
}

std::string geomean_note(const Table& table) {
  constexpr std::size_t most_named = 8;
  if (table.geomean_rows == 0) {
    return "No row has a slowdown in every column, so there is no geometric mean.";
  }
  Strings covered;
  for (const auto& section : table.sections) {
    if (section.in_geomean) {
      covered.push_back(section.workload.name);
    }
  }
  std::string which;
  if (covered.size() < table.sections.size() && covered.size() <= most_named) {
    which = " (only " + join(covered, ", ") + ")";
  } else if (table.geomean_rows < table.count_rows()) {
    which = fmt::format(" of {} (those that all columns have)", table.count_rows());
  }
  return fmt::format("The geometric mean covers {}{}, with workloads weighted equally.",
                     counted(table.geomean_rows, "row"), which);
}

} // namespace flagcost::report
