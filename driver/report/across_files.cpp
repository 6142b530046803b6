#include "report/across_files.hpp"

#include <algorithm>
#include <cmath>

namespace flagcost::report {

Cell pool(const std::vector<const Cell*>& cells, const Metric& metric) {
  const auto failed =
      std::ranges::find_if(cells, [](const Cell* cell) { return cell->status != Status::ok; });
  Cell pooled = failed == cells.end() ? *cells.front() : **failed;
  pooled.slowdown.reset();
  pooled.log_ratio.clear();
  if (failed != cells.end() || cells.size() == 1) {
    return pooled;
  }
  std::vector<stats::Estimate> costs;
  pooled.samples.clear();
  for (const Cell* cell : cells) {
    costs.push_back(cell->log_cost.estimate);
    std::ranges::copy(cell->samples, std::back_inserter(pooled.samples));
    pooled.method = cell->method == pooled.method ? pooled.method : MethodId::automatic;
  }
  pooled.log_cost = {stats::mean_of_groups(costs), true};
  pooled.value = std::exp(metric.cost_sign() * pooled.log_cost.estimate.centre);
  pooled.standard_error = pooled.value * stats::standard_error(pooled.log_cost.estimate);
  return pooled;
}

void compare_within_files(Cell& pooled, const std::vector<const Cell*>& cells, double precision) {
  if (cells.size() == 1 ||
      std::ranges::all_of(cells, [](const Cell* cell) { return cell->log_ratio.empty(); })) {
    pooled.compare(cells.front()->log_ratio, precision);
    return;
  }
  std::vector<stats::Estimate> files;
  for (const Cell* cell : cells) {
    stats::Estimate& file = files.emplace_back();
    for (const Term& term : cell->log_ratio) {
      file.centre += term.estimate.centre;
      file.least_error = std::hypot(file.least_error, stats::standard_error(term.estimate));
    }
  }
  pooled.basis = Basis::repeated;
  pooled.compare({{stats::mean_of_groups(files), true}}, precision);
}

void compare_across_files(Cell& cell, const Cell& baseline, double precision) {
  Term own = cell.log_cost;
  Term base{stats::scaled(baseline.log_cost.estimate, -1), baseline.log_cost.spans_workloads};
  cell.basis = own.spans_workloads || base.spans_workloads ? Basis::repeated : Basis::unpaired;
  if (own.spans_workloads != base.spans_workloads) {
    // The single boot is taken to stray as far as each of the repeated ones does.
    stats::Estimate& repeated = (own.spans_workloads ? own : base).estimate;
    const double centre = repeated.centre;
    repeated = stats::scaled(repeated, std::sqrt(1 + static_cast<double>(repeated.errors.size())));
    repeated.centre = centre;
  }
  cell.compare({std::move(own), std::move(base)}, precision);
}

} // namespace flagcost::report
