#include "base/support/quantity.hpp"
#include "base/support/shell_words.hpp"
#include "measure/suites/harness.hpp"

#include <nlohmann/json.hpp>

#include <map>

// Google Benchmark, from 1.5.1 on.
namespace flagcost::suites {
namespace {

// Each option can be a variable too, which also reaches a program that refuses further arguments. A
// script may add options of its own, and those yield only to later ones.
std::string with_settings(Call call, const std::map<std::string, std::string>& settings) {
  std::string options;
  for (const auto& [variable, value] : settings) {
    const std::string option = fmt::format("--{}=", lower_case(variable));
    std::erase_if(call.arguments, [&](const std::string& word) { return contains(word, option); });
    call.start = fmt::format("{}={} {}", variable, value, call.start);
    options += call.is_of_script ? fmt::format(" {}{}", option, value) : "";
  }
  return call.with(options);
}

constexpr std::string_view end_of_own_output = "\n-- benchmarks --\n";

// The list is mixed with what the program prints itself. So it first lists no benchmark.
std::string list_google_benchmarks(const Call& call) {
  std::map<std::string, std::string> settings{{"BENCHMARK_FORMAT", "console"},
                                              {"BENCHMARK_LIST_TESTS", "true"},
                                              {"BENCHMARK_OUT", "/dev/null"}};
  const std::string all = with_settings(call, settings);
  settings["BENCHMARK_FILTER"] = "'^$'";
  return fmt::format(R"({{ {} || :; printf %s {}; {}; }} >"$FLAGCOST_REPORT")",
                     with_settings(call, settings), quote_word(end_of_own_output), all);
}

// If the program's own output varies, its lines are taken for names, which then match nothing.
Strings names_listed_in(std::string_view report) {
  const std::string_view own = report.substr(0, report.find(end_of_own_output));
  std::string_view list =
      report.substr(std::min(own.size() + end_of_own_output.size(), report.size()));
  const auto alike = static_cast<std::size_t>(std::ranges::mismatch(own, list).in1 - own.begin());
  for (std::size_t before = alike + 1; before-- > 0 && list.size() > own.size();) {
    const std::string_view names = list.substr(before, list.size() - own.size());
    if (names.ends_with('\n') && list.ends_with(own.substr(before))) {
      return distinct(lines(names));
    }
  }
  return distinct(lines(list));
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
  return with_settings(call, {{"BENCHMARK_FILTER", quote_word(filter_for(names.front()))},
                              {"BENCHMARK_MIN_TIME", "$FLAGCOST_SECONDS"},
                              {"BENCHMARK_REPETITIONS", "1"},
                              {"BENCHMARK_OUT_FORMAT", "json"},
                              {"BENCHMARK_OUT", R"("$FLAGCOST_REPORT")"}});
}

Benchmark google_benchmark_in(const nlohmann::json& entry) {
  Benchmark benchmark{.name = entry.at("run_name"), .selector = entry.at("run_name")};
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
    bool is_repeating = false;
    for (const auto& entry : nlohmann::json(nlohmann::json::parse(text).at("benchmarks"))) {
      const bool is_single = entry.at("run_type") == "iteration";
      if (!is_single && entry.at("aggregate_name") != "mean") {
        continue;
      }
      if (!is_repeating || (is_single && entry.value("repetition_index", 0) == 0)) {
        benchmarks.emplace_back();
      }
      if (!benchmarks.back().failure) {
        benchmarks.back() = google_benchmark_in(entry);
      }
      is_repeating = is_single && entry.value("repetitions", 1) > 1;
    }
  } catch (const nlohmann::json::exception& error) {
    fail("its report is not whole: {}", error.what());
  }
  return benchmarks;
}

} // namespace

const Harness google_benchmark{
    .id = HarnessId::google_benchmark,
    .marks = {"libbenchmark.so", "libbenchmark_main.so", "benchmark_list_tests"},
    .selectors_are_names = true,
    .listing = list_google_benchmarks,
    .selectors_in = names_listed_in,
    .running = run_google_benchmark,
    .read = read_google_report};

} // namespace flagcost::suites
