#include "measure/run/suite_report.hpp"

namespace flagcost::run {
namespace {

const suites::Benchmark* benchmark_of(const Metric& row, const Reading& reading) {
  return reading.benchmarks ? find_by(*reading.benchmarks, row.pattern, &suites::Benchmark::key)
                            : nullptr;
}

} // namespace

void read_suite_report(const Workload& part, const fs::path& report, const Observations& observed,
                       Reading& reading) {
  constexpr std::uintmax_t longest_report = 64 << 20U;
  if (fs::exists(report)) {
    if (fs::file_size(report) > longest_report) {
      fail("its report is over 64 MiB, which is the limit; have it print less");
    }
    reading.report = read_file(report);
    if (part.parts.front().harness != HarnessId::none) {
      reading.benchmarks =
          suites::read_report(part.parts.front().harness, std::exchange(reading.report, ""));
    }
  }
  for (const Metric& row : part.metrics) {
    const suites::Benchmark* found = benchmark_of(row, reading);
    Sample& sample = reading.samples.emplace_back();
    if (found && !found->failure) {
      // A paused run has one thread and does not wait. Its CPU time is then the steadier clock.
      sample = {observed.was_paused && found->cpu_value > 0 ? found->cpu_value : found->value,
                found->step};
    }
  }
}

std::optional<Failure> failure_of_row(const Metric& row, const Reading& reading) {
  const suites::Benchmark* found = benchmark_of(row, reading);
  return found ? found->failure
               : Failure{Status::run_failed, "the suite did not run this benchmark"};
}

} // namespace flagcost::run
