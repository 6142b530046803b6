#include "measure/suites/harness.hpp"

#include <nlohmann/json.hpp>

// pyperf 2. A script is run as one of pyperf's own workers, which makes the benchmark with a given
// number and starts no further process.
namespace flagcost::suites {
namespace {

constexpr int most_tasks = 10'000;
constexpr std::string_view task_prefix = "benchmark ";

std::string run_task(const Call& call, const Strings& selectors) {
  return call.with(fmt::format("--worker --worker-task={} --calibrate-loops --warmups=1 "
                               R"(--min-time=$FLAGCOST_SECONDS -o "$FLAGCOST_REPORT")",
                               selectors.front().substr(task_prefix.size())),
                   {"-l", "--loops", "-o", "--output", "--append"});
}

Strings all_tasks(std::string_view /*report*/) {
  return transformed(std::views::iota(0, most_tasks),
                     [](int task) { return fmt::format("{}{}", task_prefix, task); });
}

// A worker doubles its loops until they take long enough, and then repeats them a few times. The
// first of those only warms up.
std::vector<Benchmark> read_pyperf_report(std::string_view report) {
  try {
    const nlohmann::json suite = nlohmann::json::parse(report);
    const nlohmann::json& tries = suite.at("benchmarks").at(0).at("runs").at(0).at("warmups");
    double seconds = 0;
    double count = 0;
    for (std::size_t index = 1; index < tries.size(); ++index) {
      if (tries[index - 1].at(0) == tries.back().at(0)) {
        seconds += tries[index].at(1).get<double>();
        ++count;
      }
    }
    if (suite.at("metadata").value("unit", "second") != "second") {
      fail("it measures no time; leave out --track-memory and --tracemalloc");
    }
    return {{.name = suite.at("metadata").at("name"), .value = 1e9 * seconds / count}};
  } catch (const nlohmann::json::exception& error) {
    fail("its report is not whole: {}", error.what());
  }
}

} // namespace

// The listing only shows that the script starts, since no task has that number.
const Harness pyperf{.id = HarnessId::pyperf,
                     .marks = {"pyperf.Runner", "from pyperf import"},
                     .listing =
                         [](const Call& call) {
                           return run_task(call, {fmt::format("{}{}", task_prefix, most_tasks)});
                         },
                     .selectors_in = all_tasks,
                     .running = run_task,
                     .read = read_pyperf_report};

} // namespace flagcost::suites
