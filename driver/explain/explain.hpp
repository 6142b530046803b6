#pragma once

#include "host/facts.hpp"
#include "model/results.hpp"
#include "support/progress.hpp"
#include "support/terminal.hpp"

namespace flagcost::explain {

struct Request {
  std::string workload; // may be empty if there is only one
  std::string variant;
  fs::path cache;  // empty: the study's if that is there, else the default
  fs::path source; // for a cache that lacks it
  double seconds = 8;
  unsigned jobs = static_cast<unsigned>(usable_cpus().size());
};

// Builds and runs what the results describe. Throws Error.
Explanation explain(const Results& results, const Request& request, Progress& progress);

std::string to_text(const Explanation& explanation, const TerminalStyle& style);
std::string to_json(const Explanation& explanation);

} // namespace flagcost::explain
