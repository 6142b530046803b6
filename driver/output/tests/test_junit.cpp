#include "base/support/markup.hpp"
#include "output/tests/findings.hpp"
#include "output/tests/test_formats.hpp"
#include "results/compare/ordered_map.hpp"

// JUnit XML, with a suite for each workload under each variant. A case fails just if the flags
// break it, and is an error just if there is no verdict.
namespace flagcost::output {
namespace {

struct JunitCase {
  std::string element; // "failure", "error" or "skipped"; is empty if it has passed
  std::string message;
  std::string details;
  StackFrame place;
};

OrderedMap<std::string, JunitCase> junit_cases_of(const Table& table, const Subtable& subtable,
                                                  std::size_t column) {
  const BuildRecord& record = subtable.builds[column].record;
  const TestRecord& tests = record.tests;
  const std::string of_build = "(build and audit)";
  OrderedMap<std::string, JunitCase> cases;
  cases[of_build] = {};
  if (record.status != Status::ok && !is_broken(table, subtable, column)) {
    cases[of_build] = {lacks_verdict(table, subtable, column) ? "error" : "skipped",
                       fmt::format("{}: {}", name_of(record.status), record.reason)};
  }
  for (const std::string& test : tests.passed) {
    cases[test] = {};
  }
  for (const std::string& test : tests.not_run) {
    cases[test] = {"skipped", "another failure kept it from running"};
  }
  for (const Unblamed& one : unblamed_in(table, subtable, column)) {
    cases[one.test] = {"skipped", fmt::format("it {}: {}", one.why, one.cause.summary())};
  }
  for (const Breakage& one :
       is_broken(table, subtable, column) ? tests.failures : std::vector<Breakage>()) {
    JunitCase& failed = cases[one.test.empty() ? of_build : one.test];
    const std::string message = fmt::format(
        "{}: {}", BreakageGroup{{one.test}, one}.headline(record.variant), one.cause.summary());
    if (failed.element != "failure") {
      failed = {"failure", message, "", one.cause.place};
    }
    failed.details += fmt::format("{}\n{}\n", message, source_and_stack(one.cause));
  }
  return cases;
}

void add_junit_suite(Markup& xml, const Table& table, const Subtable& subtable,
                     std::size_t column) {
  const auto cases = junit_cases_of(table, subtable, column);
  const auto count = [&](std::string_view element) {
    return std::ranges::count_if(cases,
                                 [&](const auto& one) { return one.second.element == element; });
  };
  const std::string suite = subtable.workload.name + "." + table.study.variants[column].name;
  xml.add("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
          suite, std::ranges::distance(cases), count("failure"), count("error"), count("skipped"));
  for (const auto& [name, one] : cases) {
    xml.add(R"(    <testcase classname="{}" name="{}")", suite, name);
    if (one.place.line > 0) {
      xml.add(R"( file="{}" line="{}")", one.place.file, one.place.line);
    }
    if (one.element.empty()) {
      xml.add("/>\n");
    } else {
      xml.add(">\n      <{0} message=\"{1}\">{2}</{0}>\n    </testcase>\n", one.element,
              one.message, one.details);
    }
  }
  const TestRecord& tests = subtable.builds[column].record.tests;
  Strings notes = transformed(tests.new_warnings, [](const Diagnostic& one) {
    return fmt::format("{}: warning: {}{}", line_of_warning(one), one.text,
                       one.option.empty() ? "" : " [" + one.option + "]");
  });
  append(notes, tests.passes_as.empty() ? Strings() : Strings{"It passes as " + tests.passes_as});
  if (!notes.empty()) {
    xml.add("    <system-out>{}</system-out>\n", join(notes, "\n"));
  }
  xml.add("  </testsuite>\n");
}

} // namespace

std::string tests_to_junit(const Table& table) {
  Markup xml;
  xml.add("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\">\n",
          title_of(table));
  for (const Subtable& subtable : table.subtables) {
    for (std::size_t column = 0; column < subtable.builds.size(); ++column) {
      add_junit_suite(xml, table, subtable, column);
    }
  }
  xml.add("</testsuites>\n");
  return xml.take();
}

} // namespace flagcost::output
