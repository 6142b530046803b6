#include "helpers/helpers.hpp"

#include "base/support/environment.hpp"

namespace flagcost::test {

fs::path source_root() {
  return FLAGCOST_SOURCE_DIR;
}

fs::path build_root() {
  return FLAGCOST_BINARY_DIR;
}

void skip(const std::string& reason) {
  if (environment_variable("CI") == "true") {
    FAIL("this must run in CI: " << reason);
  }
  WARN("skipped: " << reason);
}

Captured shell(const fs::path& folder, const std::string& script) {
  return capture({.arguments = {"sh", "-c", script}, .folder = folder, .timeout_seconds = 500});
}

std::string must_run(const fs::path& folder, const std::string& script) {
  const Captured result = shell(folder, script);
  INFO(script << "\n" << describe(result.outcome) << "\n" << result.out << result.err);
  REQUIRE(result.ok());
  return result.out;
}

} // namespace flagcost::test
