#pragma once

#include "measure/run/executor.hpp"

// Turns the report of one part of a suite into the samples of its rows.
namespace flagcost::run {

// Adds the benchmarks and samples to a reading. Throws Error if the report cannot be read.
void read_suite_report(const Workload& part, const fs::path& report, const Observations& observed,
                       Reading& reading);

// Returns why a row has no value in this reading, if it has none.
std::optional<Failure> failure_of_row(const Metric& row, const Reading& reading);

} // namespace flagcost::run
