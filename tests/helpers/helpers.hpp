#pragma once

#include "support/files.hpp"
#include "support/process.hpp"

#include <catch2/catch.hpp>

namespace flagcost::test {

fs::path source_root();
fs::path build_root();

// Runs a shell command in a folder.
Captured shell(const fs::path& folder, const std::string& script);

// The same, but the test fails with the command's messages unless it succeeds. Returns its output.
std::string must_run(const fs::path& folder, const std::string& script);

} // namespace flagcost::test
