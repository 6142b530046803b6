#pragma once

#include "study/explain/check_flags.hpp"
#include "study/explain/profile.hpp"
#include "study/explain/source_index.hpp"

// Finds the sites of memory-safety flags in one function, and gives them its added time.
//
// A check costs more than its own instructions, as when it keeps a loop from being vectorised. So
// time is compared for each innermost loop, and for the rest of the function. What such a scope has
// gained goes to the checks in it, in proportion to what their own lines have gained.
namespace flagcost::explain {

struct CheckSite {
  Construct construct;
  CheckDetails details;
  double added_seconds = 0;
  bool has_no_check = false;  // the optimiser has removed them
  bool has_own_check = false; // one of UBSan that lies in no function of a header
  // These are for its exemptions, and may be null.
  const SourceItem* variable = nullptr;
  const SourceItem* function = nullptr; // that the flag acts on
  std::string unit;                     // the file that was compiled
};

std::vector<CheckSite> find_check_sites(const FunctionTimes& before, const FunctionTimes& after,
                                        const CheckFlags& flags, const SourceIndex& index);

// Adds the ways to exempt the site to its details, and returns advice.
std::string advise_on_check(CheckSite& site, const ComparedBuild& build);

} // namespace flagcost::explain
