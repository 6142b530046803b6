#include "base/support/shell_words.hpp"
#include "measure/suites/harness.hpp"

#include <nlohmann/json.hpp>

#include <numeric>
#include <sstream>

// Criterion.rs, from 0.3.3 on. It keeps each benchmark's name and samples in two files of JSON.
namespace flagcost::suites {
namespace {

const Strings options_with_value{"--measurement-time", "--warm-up-time",
                                 "--sample-size",      "--nresamples",
                                 "--save-baseline",    "-s",
                                 "--baseline",         "-b",
                                 "--output-format"};

// Criterion refuses an option that comes twice, and without --bench it only tests.
Call without_own_options(Call call) {
  call.arguments = without(without_options(call.arguments, options_with_value),
                           {"--bench", "--noplot", "-n", "--quick", "--discard-baseline"});
  call.start = R"(CRITERION_HOME="$FLAGCOST_REPORT.d" )" + call.start;
  return call;
}

std::string list_criterion(const Call& call) {
  return without_own_options(call).with(R"(--bench --list >"$FLAGCOST_REPORT")");
}

Strings names_in_criterion_list(std::string_view report) {
  Strings names;
  for (const std::string& line : lines(report)) {
    if (line.ends_with(": bench") || line.ends_with(": benchmark")) {
      append_new(names, {line.substr(0, line.rfind(": "))});
    }
  }
  return names;
}

std::string criterion_filter_for(std::string_view name) {
  std::string filter;
  for (const char letter : name) {
    filter += contains(R"(\.+*?()|[]{}^$)", {&letter, 1}) ? std::string{'\\', letter}
                                                          : std::string{letter};
  }
  return "^" + filter + "$";
}

// It takes only one filter, and the user's has done its work in the list. Versions before 0.4
// refuse a time that is no whole number of seconds. The statistics that it works out are not
// needed.
std::string run_criterion(const Call& given, const Strings& names) {
  Call call = without_own_options(given);
  if (!call.is_of_script) {
    call.arguments.clear();
  }
  const auto for_seconds = [&](std::string_view seconds) {
    return call.with(fmt::format("--bench --noplot --sample-size 10 --nresamples 10 --warm-up-time "
                                 "{0} --measurement-time {0} {1}",
                                 seconds, quote_word(criterion_filter_for(names.front()))));
  };
  return fmt::format(
      R"({{ {} || {{ [ ! -d "$FLAGCOST_REPORT.d" ] && {}; }} || exit; mkdir -p "$FLAGCOST_REPORT.d"; )"
      R"(find "$FLAGCOST_REPORT.d" -path '*/new/sample.json' -execdir /bin/cat benchmark.json {{}} \; )"
      R"(>"$FLAGCOST_REPORT"; }})",
      for_seconds("$FLAGCOST_SECONDS"), for_seconds("1"));
}

std::vector<Benchmark> read_criterion_report(std::string_view report) {
  const auto sum_of = [](const std::vector<double>& numbers) {
    return std::reduce(numbers.begin(), numbers.end());
  };
  std::vector<Benchmark> benchmarks;
  try {
    for (std::istringstream text{std::string(report)}; !(text >> std::ws).eof();) {
      nlohmann::json about;
      nlohmann::json samples;
      text >> about >> samples;
      benchmarks.push_back({.name = about.at("full_id"),
                            .selector = about.at("full_id"),
                            .value = sum_of(samples.at("times")) / sum_of(samples.at("iters"))});
    }
  } catch (const nlohmann::json::exception& error) {
    fail("its report is not whole: {}", error.what());
  }
  return benchmarks;
}

} // namespace

const Harness criterion{.id = HarnessId::criterion,
                        .marks = {"CRITERION_HOME"},
                        .selectors_are_names = true,
                        .listing = list_criterion,
                        .selectors_in = names_in_criterion_list,
                        .running = run_criterion,
                        .read = read_criterion_report};

} // namespace flagcost::suites
