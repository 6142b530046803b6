#pragma once

#include "base/model/breakage.hpp"
#include "base/recipe/recipe.hpp"
#include "base/support/incident.hpp"

// What is known of the checks that hardening flags add: how each shows, and which flag brings it.
namespace flagcost::breakage {

// Names the check that has stopped a process. `cause` has the whole stack already, and `flags` are
// those of the build. `refuses_dlopen` tells whether the incident's library is marked so.
void name_check(Cause& cause, const Incident& incident, const Strings& flags, bool refuses_dlopen);

// A piece of a flag's spelling, such as _FORTIFY_SOURCE.
struct Suspect {
  std::string_view flag;
  bool is_certain = false; // no other flag makes such a failure
};

// Returns the flags that the failure points to, the likeliest first.
std::vector<Suspect> suspects_for(const Cause& cause);

// An optimiser lets the checks of several lines share the code that ends the process, and turns
// calls into jumps. Returns the flags that keep it from that, so that the stack has the right line.
Strings flags_for_exact_lines(const Cause& cause, const recipe::Dialect& dialect);

} // namespace flagcost::breakage
