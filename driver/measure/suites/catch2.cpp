#include "base/support/shell_words.hpp"
#include "measure/suites/harness.hpp"

#include <pugixml.hpp>

// Catch2, from 2.12 on. It selects test cases, each of which can hold several benchmarks. A start
// spends over a second on trying out its clock, so a run gets many test cases.
namespace flagcost::suites {
namespace {

// Catch2 refuses an option that is given twice.
std::string catch2_command(Call call, const std::string& more) {
  std::erase(call.arguments, "--benchmark-no-analysis");
  return call.with("--order decl " + more, {"-r", "--reporter", "-o", "--out", "-v", "--verbosity",
                                            "--order", "--benchmark-warmup-time"});
}

// Whether an argument names test cases, and is no option or value of one.
bool has_filter(const Strings& arguments) {
  const Strings switches{"-s",
                         "--success",
                         "-b",
                         "--break",
                         "-e",
                         "--nothrow",
                         "-i",
                         "--invisibles",
                         "-a",
                         "--abort",
                         "-#",
                         "--filenames-as-tags",
                         "--benchmark-no-analysis",
                         "--allow-running-no-tests"};
  for (std::string_view before; const std::string& word : arguments) {
    const bool may_be_value =
        before.starts_with('-') && !contains(before, "=") && !contains(switches, before);
    if (!word.starts_with('-') &&
        (!may_be_value || word.find_first_of("[*") != std::string::npos)) {
      return true;
    }
    before = word;
  }
  return false;
}

// Without a filter, the cases that are hidden as benchmarks are wanted too. Version 2 has an option
// of its own for the list, and returns the number of cases as its status.
std::string list_test_cases(const Call& call) {
  const auto list_by = [&](std::string_view option) {
    return catch2_command(call,
                          fmt::format(R"({} {} >"$FLAGCOST_REPORT")", option,
                                      has_filter(call.arguments) ? "" : "'~[.],[!benchmark]'"));
  };
  return fmt::format(R"({{ {} || [ -s "$FLAGCOST_REPORT" ] || {}; }})",
                     list_by("--list-test-names-only"), list_by("--list-tests --verbosity quiet"));
}

Strings test_cases_in(std::string_view report) {
  return distinct(transformed(lines(report), [](const std::string& line) {
    // The report has the names without the spaces around them.
    return std::string(trim(line.starts_with("\"#") ? line.substr(1, line.size() - 2) : line));
  }));
}

// All runs get one seed, so that random inputs are the same in each.
std::string run_test_cases(const Call& call, const Strings& cases) {
  const Strings escaped = transformed(cases, [](const std::string& name) {
    std::string text = name;
    for (const std::string special : {"\\", ",", "[", "]", "\"", "~", "-"}) {
      text = replace_all(text, special, fmt::format("\\{}", special));
    }
    return text;
  });
  const bool has_seed = without_options(call.arguments, {"--rng-seed"}) != call.arguments;
  return catch2_command(
      call, fmt::format("{} --benchmark-no-analysis --benchmark-warmup-time 1 -r xml "
                        R"(-o "$FLAGCOST_REPORT" {})",
                        has_seed ? "" : "--rng-seed 1", quote_word(join(escaped, ","))));
}

// Returns why a test case has failed, or why it was not run to its end.
std::optional<Failure> failure_of_case(const pugi::xml_node& test_case) {
  const bool has_passed = test_case.child("OverallResult").attribute("success").as_bool();
  const pugi::xml_node cause =
      test_case
          .select_node(has_passed ? ".//Skip"
                                  : ".//Expression[@success='false'] | .//Failure | .//Exception | "
                                    ".//FatalErrorCondition")
          .node();
  if (!cause) {
    return std::nullopt;
  }
  const bool is_assertion = !cause.child("Original").empty();
  const Status if_failed = is_assertion ? Status::wrong_output : Status::run_failed;
  return Failure{
      has_passed ? Status::unsupported : if_failed,
      fmt::format("its test case {} at {}:{}: {}", has_passed ? "is skipped" : "fails",
                  fs::path(cause.attribute("filename").value()).filename().string(),
                  cause.attribute("line").value(),
                  trim(is_assertion ? cause.child_value("Original") : cause.child_value()))};
}

// A failed assertion means that the code under test is wrong, so it costs all rows of its case. Any
// other early end may have kept benchmarks from running, so the case gets a row that says so.
std::vector<Benchmark> read_catch2_report(std::string_view report) {
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(report.data(), report.size()); !parsed) {
    fail("its report is not whole: {}", parsed.description());
  }
  std::vector<Benchmark> benchmarks;
  for (const auto& test_case : document.select_nodes("//TestCase")) {
    const std::string case_name = test_case.node().attribute("name").value();
    const std::optional<Failure> failure = failure_of_case(test_case.node());
    const auto assertion =
        failure && failure->status == Status::wrong_output ? failure : std::nullopt;
    for (const auto& found : test_case.node().select_nodes(".//BenchmarkResults")) {
      const std::string_view mean = found.node().child("mean").attribute("value").value();
      const std::string section =
          found.parent() == test_case.node() ? "" : found.parent().attribute("name").value();
      benchmarks.push_back({.name = found.node().attribute("name").value(),
                            .group = join(distinct({case_name, section}), "/"),
                            .selector = case_name,
                            .value = parse_number(mean).value_or(0),
                            .failure = assertion});
      if (const pugi::xml_node failed = found.node().child("failed")) {
        benchmarks.back().failure = {
            Status::run_failed, fmt::format("it fails: {}", failed.attribute("message").value())};
      }
    }
    if (failure && (benchmarks.empty() || benchmarks.back().selector != case_name ||
                    !benchmarks.back().failure)) {
      benchmarks.push_back(
          {.name = case_name, .selector = case_name, .failure = failure, .is_unnamed = true});
    }
  }
  return benchmarks;
}

} // namespace

const Harness catch2{.id = HarnessId::catch2,
                     .marks = {"libCatch2", "--benchmark-no-analysis"},
                     .selectors_per_run = 200,
                     .hides_memory = true,
                     .listing = list_test_cases,
                     .selectors_in = test_cases_in,
                     .running = run_test_cases,
                     .read = read_catch2_report};

} // namespace flagcost::suites
