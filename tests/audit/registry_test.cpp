#include "audit/audit_folder.hpp"
#include "audit/binary/architecture.hpp"

#include <set>

namespace flagcost::test {
namespace {

fs::path manual_path() {
  return source_root() / "docs/audit.md";
}

// The manual, with the text between its two markers replaced by the registry's table.
std::string manual_from_registry() {
  std::string table = "\n| Mitigation | Meaning | Sites | Protected by | Not proven |\n"
                      "|---|---|---|---|---|\n";
  for (const audit::Mitigation& one : audit::mitigations()) {
    const std::string only_on = one.only_on ? fmt::format(" ({})", one.only_on->name) : "";
    table += fmt::format("| `{}`{} | {} | {} | {} | {} |\n", one.name, only_on, one.description,
                         one.sites, one.protected_by, one.not_proven);
  }
  std::string manual = read_file(manual_path());
  const std::size_t start = manual.find('\n', manual.find("<!-- Generated from the registry"));
  const std::size_t end = manual.find("\n<!-- End of the generated table");
  REQUIRE(end != std::string::npos);
  REQUIRE(start <= end);
  return manual.replace(start, end - start, "\n" + table);
}

} // namespace

TEST_CASE("the manual's table of mitigations follows the registry") {
  INFO("docs/audit.md is out of date; run: " << (build_root() / "tests/test_audit").string()
                                             << " update-manual");
  const bool is_current = read_file(manual_path()) == manual_from_registry();
  CHECK(is_current);
}

// Hidden, so that it runs only when it is named.
TEST_CASE("update-manual", "[.]") {
  write_file(manual_path(), manual_from_registry());
}

TEST_CASE("each mitigation is described, has a check, and is listed once") {
  std::set<std::pair<std::string_view, const binary::Architecture*>> seen;
  for (const audit::Mitigation& one : audit::mitigations()) {
    INFO(one.name);
    CHECK_THAT(std::string(one.name), Catch::Matches("[a-z][a-z0-9-]*"));
    CHECK_FALSE(one.description.empty());
    CHECK_FALSE(one.sites.empty());
    CHECK((one.scan || one.conclude));
    CHECK(seen.emplace(one.name, one.only_on).second);
  }
}

// Without its line in the registry, a check would compile and never run.
TEST_CASE("each file that defines a mitigation is in the registry") {
  std::size_t definitions = 0;
  for (const fs::path& file : files_below(source_root() / "driver/audit/mitigations/checks")) {
    definitions += contains(read_file(file), "const Mitigation mitigation") ? 1U : 0U;
  }
  CHECK(definitions == audit::mitigations().size());
}

TEST_CASE("only an architecture's own folders include its headers") {
  for (const auto& folder : fs::directory_iterator(source_root() / "driver/audit/binary/arch")) {
    const std::string name = folder.path().filename().string();
    for (const fs::path& file : files_below(source_root() / "driver")) {
      INFO(file);
      CHECK(
          (file.parent_path().filename() == name || !contains(read_file(file), "/" + name + "/")));
    }
  }
}

} // namespace flagcost::test
