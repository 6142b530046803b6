#include "base/support/shell_words.hpp"
#include "measure/suites/test_harness.hpp"

#include <nlohmann/json.hpp>

// Meson logs each test as a line of JSON, in meson-logs/testlog.json or testlog-SETUP.json.
namespace flagcost::suites {
namespace {

Verdict meson_verdict(const std::string& result) {
  if (result == "OK" || result == "EXPECTEDFAIL") {
    return Verdict::passed;
  }
  return result == "SKIP" || result == "IGNORED" ? Verdict::skipped : Verdict::failed;
}

// The log puts a test's suites before its name, but `meson test` takes the name alone.
std::string without_suites(const std::string& name) {
  const auto suites = name.find(" / ");
  return suites == std::string::npos ? name : name.substr(suites + 3);
}

std::vector<Test> read_meson(const TestOutput& output) {
  std::vector<Test> tests;
  for (const fs::path& file : output.written) {
    if (file.parent_path().filename() != "meson-logs" || file.extension() != ".json" ||
        !file.filename().string().starts_with("testlog")) {
      continue;
    }
    const auto folder = output.in_tree(file.parent_path().parent_path());
    for (const std::string& line : lines(read_file(file))) {
      const auto entry = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
      const auto text = [&](const char* key) {
        return entry.contains(key) && entry[key].is_string() ? entry[key].get<std::string>() : "";
      };
      if (!text("name").empty()) {
        tests.push_back(
            {text("name"), folder.value_or(""), meson_verdict(text("result")),
             fmt::format("Meson says {}\n{}\n{}", text("result"), text("stdout"), text("stderr")),
             folder ? quote_words({"meson", "test", "-C", *folder, without_suites(text("name"))})
                    : ""});
      }
    }
  }
  std::ranges::stable_sort(tests, {}, &Test::name); // the log has them as they ended
  return tests;
}

} // namespace

const TestHarness meson{"Meson", read_meson};

} // namespace flagcost::suites
