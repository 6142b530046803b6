#pragma once

#include "base/support/files.hpp"
#include "base/support/process.hpp"

#include "helpers/catch.hpp"

namespace flagcost::test {

fs::path source_root();
fs::path build_root();

// For what a machine may lack: says why the test is skipped. In CI that is a failure instead.
void skip(const std::string& reason);

// Runs a shell command in a folder.
Captured shell(const fs::path& folder, const std::string& script);

// The same, but the test fails with the command's messages unless it succeeds. Returns its output.
std::string must_run(const fs::path& folder, const std::string& script);

} // namespace flagcost::test
