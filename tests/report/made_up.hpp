#pragma once

#include "helpers/helpers.hpp"
#include "helpers/results.hpp"
#include "results/compare/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace flagcost::output {

using namespace compare;
using Catch::Contains;

// Adds a workload whose rows cost `costs[variant]` times the baseline's, on a machine whose speed
// swings from round to round. Odd rows count upwards. A cost of 0 is a failed build.
inline void add_workload(Results& results, const std::string& name, std::size_t rows,
                         const std::vector<double>& costs) {
  Workload workload{.name = name, .family = name};
  for (std::size_t row = 0; row < rows; ++row) {
    workload.metrics.push_back({"row" + std::to_string(row),
                                row % 2 == 1 ? "iterations/s" : "us/op",
                                row % 2 == 1 ? Better::higher : Better::lower});
  }
  results.study.workloads.push_back(workload);
  const auto built = static_cast<unsigned>(std::ssize(costs) - std::ranges::count(costs, 0));
  for (std::size_t column = 0; column < costs.size(); ++column) {
    const std::string& variant = results.study.variants[column].name;
    results.set_build(
        {name, variant, costs[column] > 0 ? Status::ok : Status::build_failed, "why"});
    for (unsigned round = 0; round < 12 && costs[column] > 0; ++round) {
      const double time = costs[column] * (1 + round % 3 * 0.1) *
                          (1 + 0.001 * std::sin(round * 2.0 + static_cast<double>(column)));
      RunRecord run{.workload = name, .variant = variant, .round = round, .round_size = built};
      for (const auto& metric : workload.metrics) {
        run.samples.push_back({metric.better == Better::higher ? 57'000 / time : time});
      }
      results.runs.push_back(run);
    }
  }
}

// Makes one row of a variant cost more. Its index must be even.
inline void slow_down(Results& results, const std::string& variant, std::size_t row,
                      double factor) {
  for (RunRecord& run : results.runs) {
    run.samples.at(row).value *= run.variant == variant ? factor : 1;
  }
}

// Takes the number from one cell of the first workload, as when one benchmark of a suite fails.
inline void fail_cell(Table& table, std::size_t row, std::size_t column,
                      const std::string& reason) {
  table.subtables.at(0).rows.at(row).cells.at(column) = {Status::run_failed, reason};
  table.update_geomeans();
}

inline Results results_with(const Strings& variants) {
  Results results{.study = test::small_study(variants), .finished = true};
  results.study.workloads.clear();
  return results;
}

inline auto near(double value) {
  return Approx(value).epsilon(0.003);
}

} // namespace flagcost::output
