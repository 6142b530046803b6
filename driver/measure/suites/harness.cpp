#include "measure/suites/harness.hpp"

#include "base/support/shell_words.hpp"

#include <cmath>

namespace flagcost::suites {
namespace {

// Catch2 comes last, since a program may use it only to run another harness's benchmarks.
const std::array all_harnesses{&google_benchmark, &nanobench, &pyperf, &criterion, &catch2};

} // namespace

std::string Call::with(std::string_view more, const Strings& dropped_options) const {
  return fmt::format("{} {} {}", start, join(without_options(arguments, dropped_options), " "),
                     more);
}

const Harness& harness_with(HarnessId id) {
  const auto* found = find_by(all_harnesses, id, &Harness::id);
  if (!found) {
    fail("'{}' is no harness", name_of(id));
  }
  return **found;
}

const Harness* harness_of(const fs::path& file) {
  const bool is_python = file.extension() == ".py";
  if (!is_python && kind_of_file(file) != FileKind::program) {
    return nullptr;
  }
  const std::string content = try_read_file(file).value_or("");
  const auto* const found = std::ranges::find_if(all_harnesses, [&](const Harness* harness) {
    return (harness == &pyperf) == is_python &&
           std::ranges::any_of(harness->marks,
                               [&](const std::string& mark) { return contains(content, mark); });
  });
  return found == all_harnesses.end() ? nullptr : *found;
}

std::vector<Benchmark> read_report(HarnessId harness, std::string_view report) {
  std::vector<Benchmark> benchmarks = harness_with(harness).read(report);
  set_keys(benchmarks);
  for (Benchmark& benchmark : benchmarks) {
    if (!benchmark.failure && (benchmark.value <= 0 || !std::isfinite(benchmark.value))) {
      benchmark.failure = {Status::run_failed,
                           "it took no time; the compiler may have removed its work"};
    }
  }
  return benchmarks;
}

} // namespace flagcost::suites
