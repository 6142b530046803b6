#include "helpers/helpers.hpp"

namespace flagcost::test {

fs::path source_root() {
  return FLAGCOST_SOURCE_DIR;
}

fs::path build_root() {
  return FLAGCOST_BINARY_DIR;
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
