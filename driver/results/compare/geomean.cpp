#include "results/compare/table.hpp"

namespace flagcost::compare {
namespace {

using RowsByWorkload = std::vector<std::vector<const Row*>>;

// The n-th terms of one workload's rows come from the same runs, so they are added run by run. That
// is also right for rows that happen to be independent. The parts of a suite share only layouts.
Slowdown geomean_of(const RowsByWorkload& workloads, std::size_t column, std::size_t means,
                    double precision) {
  using Estimates = std::vector<stats::Estimate>;
  // The first key is the workload and the term's position in the cell. The second is the part and
  // the term's number of errors.
  using Key = std::pair<std::size_t, std::size_t>;
  std::map<Key, std::map<Key, Estimates>> dependent;
  for (std::size_t workload = 0; workload < workloads.size(); ++workload) {
    const double weight = 1 / static_cast<double>(workloads.size() * workloads[workload].size());
    for (const Row* row : workloads[workload]) {
      std::size_t place = 0;
      for (const auto& [estimate, spans_workloads] : row->cells[column].log_ratio) {
        dependent[{spans_workloads ? workloads.size() : workload, place++}]
                 [{estimate.in_time_order ? row->metric.part : 0, estimate.errors.size()}]
                     .push_back(stats::scaled(estimate, weight));
      }
    }
  }
  const auto sum_of = [](const Estimates& estimates) {
    return stats::scaled(stats::mean_of_dependent(estimates),
                         static_cast<double>(estimates.size()));
  };
  std::vector<LogTerm> terms;
  for (const auto& parts : std::views::values(dependent)) {
    const Estimates sums = transformed(std::views::values(parts), sum_of);
    const bool has_parts = parts.begin()->first.first != parts.rbegin()->first.first;
    for (const stats::Estimate& sum : has_parts ? Estimates{stats::sum_over_layouts(sums)} : sums) {
      terms.push_back({sum});
    }
  }
  Cell mean;
  mean.compare(terms, precision);
  mean.compare_among(means);
  return *mean.slowdown;
}

} // namespace

void Table::update_geomeans() {
  std::vector<bool> has_slowdowns(columns.size());
  for (const auto& [subtable, row] : rows()) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      has_slowdowns[column] =
          has_slowdowns[column] || (row.in_means && row.cells[column].is_compared());
    }
  }
  RowsByWorkload shared;
  geomean_rows = 0;
  for (auto& subtable : subtables) {
    std::vector<const Row*> complete;
    for (const auto& row : subtable.rows) {
      if (row.in_means && transformed(row.cells, &Cell::is_compared) == has_slowdowns &&
          std::ranges::any_of(row.cells, &Cell::is_compared)) {
        complete.push_back(&row);
      }
    }
    geomean_rows += complete.size();
    subtable.in_geomean = !complete.empty();
    if (subtable.in_geomean) {
      shared.push_back(std::move(complete));
    }
  }
  geomeans.assign(columns.size(), std::nullopt);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (has_slowdowns[column] && !shared.empty()) {
      geomeans[column] = geomean_of(shared, column, std::max<std::size_t>(columns.size() - 1, 1),
                                    study.settings.precision);
    }
  }
}

bool Table::geomean_includes(std::size_t column, bool (*matches)(AuditVerdict)) const {
  return geomeans[column] && std::ranges::any_of(subtables, [&](const Subtable& subtable) {
           const auto& audit = subtable.builds[column].audit;
           return subtable.in_geomean && audit && matches(*audit);
         });
}

} // namespace flagcost::compare
