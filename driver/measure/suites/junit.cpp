#include "measure/suites/test_harness.hpp"

#include <pugixml.hpp>

// JUnit XML, in a file that the command writes or in its output.
namespace flagcost::suites {
namespace {

Test test_in_element(const pugi::xml_node& element) {
  Test test{.name = element.attribute("name").value(),
            .group = element.attribute("classname").value()};
  const std::string_view status = element.attribute("status").value();
  if (element.child("skipped") || status == "notrun" || status == "disabled") {
    test.verdict = Verdict::skipped;
  }
  for (const pugi::xml_node& child : element.children()) {
    if (const std::string_view kind = child.name(); kind == "failure" || kind == "error") {
      test.verdict = Verdict::failed;
      test.output +=
          fmt::format("{}: {}\n{}\n", kind, child.attribute("message").value(), child.text().get());
    }
  }
  return test;
}

// A document that is cut short gives the tests that it has.
void add_tests_in(std::string_view text, std::vector<Test>& tests) {
  const auto start = text.find("<testsuite");
  if (start == std::string_view::npos) {
    return;
  }
  pugi::xml_document document;
  document.load_buffer(&text[start], text.size() - start);
  for (const pugi::xpath_node& found : document.select_nodes("//testsuite//testcase[@name]")) {
    tests.push_back(test_in_element(found.node()));
  }
}

std::vector<Test> read_junit(const TestOutput& output) {
  std::vector<Test> tests;
  for (const fs::path& file : output.written) {
    if (file.extension() == ".xml") {
      add_tests_in(read_file(file), tests);
    }
  }
  if (tests.empty()) {
    add_tests_in(output.printed, tests);
  }
  return tests;
}

} // namespace

const TestHarness junit{"JUnit XML", read_junit};

} // namespace flagcost::suites
