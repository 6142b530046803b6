#pragma once

#include "base/host/host.hpp"
#include "base/model/results.hpp"
#include "base/support/progress.hpp"

// Finds the functions and the source lines that pay for a variant.
namespace flagcost::explain {

// Source lines may take another build of both variants.
enum class SourceLines : std::uint8_t { wanted, not_needed };

struct ExplainRequest {
  std::string workload; // may be empty if the study has only one
  std::string variant;
  fs::path cache;  // if empty, the study's cache is used if it is writable, or else the default
  fs::path source; // where the source is, in case the cache lacks it
  double seconds = 8;
  SourceLines lines = SourceLines::wanted;
  // The shares in a suite are rough, as its start-up counts too. They only serve to choose what to
  // measure.
  bool takes_suite = false;
  unsigned jobs = static_cast<unsigned>(usable_cpus().size());
};

// Builds and runs what the results describe. Throws Error.
Explanation explain(const Results& results, const ExplainRequest& request, Progress& progress);

// A quick form of that: the shares of the added time that lie at indirect calls, at indirect jumps,
// at calls through the PLT, and in other code. It is empty if sampling is forbidden, or does not
// show that the variant is slower. Throws Error.
std::map<ConstructKind, double> cost_by_kind(const Results& results, ExplainRequest request,
                                             Progress& progress);

} // namespace flagcost::explain
