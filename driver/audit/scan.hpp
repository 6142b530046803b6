#pragma once

#include "audit/site_counter.hpp"

namespace flagcost::audit {

// What the checks have found in one file.
struct FileScan {
  const Binary& binary;
  std::unique_ptr<binary::CodeReader> reader; // for the checks' `conclude` steps
  std::vector<SiteCounter> counters;          // one for each mitigation that applies to the file
  ByteAccount bytes;
  std::uint64_t undecoded_in_scope = 0;

  // Null if the mitigation does not apply to the file's architecture.
  const SiteCounter* sites_of(std::string_view mitigation) const;
};

// Applies all checks to all functions, on several threads for a large file. Each thread holds only
// one function decoded. The result does not depend on the number of threads.
FileScan scan_file(const Binary& binary, const Options& options);

// Turns the counts for these mitigations into verdicts, and gives their sites names and lines.
std::vector<Finding> findings_of(const FileScan& file, const Strings& mitigations);

} // namespace flagcost::audit
