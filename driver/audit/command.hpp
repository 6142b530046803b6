#pragma once

#include "audit/audit.hpp"

// The `audit` command, apart from its command line.
namespace flagcost::audit {

enum class Format : std::uint8_t { table, json };

constexpr auto enum_names(Format /*type*/) {
  return std::array{"table", "json"};
}

struct Request {
  std::vector<fs::path> paths; // files and folders
  Strings requirements;        // MITIGATION[:PERCENT]
  Scope scope = Scope::program;
  Format format = Format::table;
  bool all_sites = false;
};

// Prints the report and returns the exit status: 0, 1 if a requirement is not met, or 2 if some of
// the files could not be audited. Throws Error for bad usage, and if none could.
int run_command(const Request& request);

// Replaces each folder by the ELF files and archives below it. Throws Error if it has none.
std::vector<fs::path> expand_paths(const std::vector<fs::path>& paths);

} // namespace flagcost::audit
