#pragma once

#include "host/host.hpp"
#include "model/results.hpp"
#include "support/progress.hpp"
#include "support/terminal.hpp"

// Finds the functions and the source lines that pay for a variant.
namespace flagcost::explain {

struct ExplainRequest {
  std::string workload; // may be empty if the study has only one
  std::string variant;
  fs::path cache;  // if empty, the study's cache is used if it is writable, or else the default
  fs::path source; // where the source is, in case the cache lacks it
  double seconds = 8;
  unsigned jobs = static_cast<unsigned>(usable_cpus().size());
};

// Builds and runs what the results describe. Throws Error.
Explanation explain(const Results& results, const ExplainRequest& request, Progress& progress);

std::string to_text(const Explanation& explanation, const TerminalStyle& style);
std::string to_json(const Explanation& explanation);

} // namespace flagcost::explain
