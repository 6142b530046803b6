#pragma once

#include "support/text.hpp"

// What `flagcost explain` found for one workload under one variant.
namespace flagcost {

// A construct in the source, behind one or more sites in the machine code.
struct SourceSite {
  std::string file; // within the source tree, if it lies there
  unsigned line = 0;
  unsigned column = 0;
  std::string kind;   // such as "virtual-call"
  std::string detail; // what is called; for an unprotected site, why it is that
  std::string text;   // of the line
  double share = 0;   // of the added time
  std::string advice;
};

struct FunctionCost {
  std::string name;
  std::string kind = "function"; // or "library", "kernel", or "remainder" for all the rest
  double share = 0;              // of the added time; all of them add up to 1
  double share_error = 0;        // the standard error
  double baseline_seconds = 0;   // per run
  double variant_seconds = 0;
  std::vector<SourceSite> sites;
};

struct Explanation {
  std::string workload;
  std::string variant;
  std::string baseline;
  bool sampled =
      false; // else the functions are ranked by their number of sites, and have no shares
  std::string summary;
  double baseline_seconds = 0; // CPU time per run
  double variant_seconds = 0;
  std::vector<FunctionCost> functions;
  std::vector<SourceSite> unprotected;
  std::size_t files_parsed = 0;
  Strings files_failed;
  Strings notes;
};

} // namespace flagcost
