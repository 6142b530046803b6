#include "base/support/quantity.hpp"
#include "base/support/shell_words.hpp"
#include "measure/suites/harness.hpp"

#include <nlohmann/json.hpp>

// Google Benchmark, from 1.5 on. Of two equal options the later one counts.
namespace flagcost::suites {
namespace {

std::string list_google_benchmarks(const Call& call) {
  return call.with(R"(--benchmark_format=console --benchmark_list_tests=true >"$FLAGCOST_REPORT")",
                   {"--benchmark_out"});
}

// The filter is a POSIX regular expression, in which brackets quote most characters.
std::string filter_for(std::string_view name) {
  std::string filter;
  for (const char letter : name) {
    if (letter == '^' || letter == '\\') {
      filter += {'\\', letter};
    } else if (contains(".[{}()*+?|$", {&letter, 1})) {
      filter += {'[', letter, ']'};
    } else {
      filter += letter;
    }
  }
  return "^" + filter + "$";
}

// Versions before 1.8 refuse a unit after the time, and later ones only ask for one.
std::string run_google_benchmark(const Call& call, const Strings& names) {
  return call.with(fmt::format(
      "--benchmark_filter={} --benchmark_min_time=$FLAGCOST_SECONDS --benchmark_repetitions=1 "
      R"(--benchmark_out_format=json --benchmark_out="$FLAGCOST_REPORT")",
      quote_word(filter_for(names.front()))));
}

Benchmark google_benchmark_in(const nlohmann::json& entry) {
  Benchmark benchmark{.name = entry.at("run_name")};
  if (entry.value("error_occurred", false)) {
    benchmark.failure = {Status::run_failed,
                         "it reports an error: " + entry.value("error_message", "")};
  } else if (entry.value("skipped", false)) {
    benchmark.failure = {Status::unsupported, "it is skipped: " + entry.value("skip_message", "")};
  } else {
    const double unit = 1e9 * seconds_per(entry.at("time_unit").get<std::string>()).value_or(0);
    benchmark.value = entry.at("real_time").get<double>() * unit;
    benchmark.cpu_value =
        contains(benchmark.name, "/manual_time") ? 0 : entry.at("cpu_time").get<double>() * unit;
  }
  return benchmark;
}

std::vector<Benchmark> read_google_report(std::string_view report) {
  std::vector<Benchmark> benchmarks;
  if (report.empty()) { // the filter has matched nothing
    return benchmarks;
  }
  // A counter can have these values, which JSON lacks.
  std::string text(report);
  for (const char* value : {"NaN", "-NaN", "Infinity", "-Infinity"}) {
    text = replace_all(text, fmt::format("\": {}", value), "\": null");
  }
  try {
    // A benchmark that asks for repetitions counts with their mean, unless one has failed.
    for (const auto& entry : nlohmann::json(nlohmann::json::parse(text).at("benchmarks"))) {
      const bool is_single = entry.at("run_type") == "iteration";
      const Benchmark* earlier =
          entry.value("repetitions", 1) > 1
              ? find_by(benchmarks, entry.at("run_name").get<std::string>(), &Benchmark::name)
              : nullptr;
      if ((!is_single && entry.at("aggregate_name") != "mean") || (earlier && earlier->failure)) {
        continue;
      }
      if (earlier) {
        benchmarks.pop_back();
      }
      benchmarks.push_back(google_benchmark_in(entry));
    }
  } catch (const nlohmann::json::exception& error) {
    fail("its report is not whole: {}", error.what());
  }
  return benchmarks;
}

} // namespace

const Harness google_benchmark{
    .id = HarnessId::google_benchmark,
    .marks = {"libbenchmark.so", "libbenchmark_main.so", "[--benchmark_list_tests="},
    .selectors_are_names = true,
    .listing = list_google_benchmarks,
    .selectors_in = [](std::string_view report) { return distinct(lines(report)); },
    .running = run_google_benchmark,
    .read = read_google_report};

} // namespace flagcost::suites
