#pragma once

#include "base/support/process.hpp"

#include <set>

// The environment variables that builds get, and which of them a cached build depends on.
namespace flagcost::build {

using Variables = std::map<std::string, std::string>;

// Builds do not inherit these variables, because they would add flags that no table shows.
const Strings& ignored_variables();

// The variables that put flagcost.h on a compiler's include path.
Environment header_environment();

// The changes to the user's environment that are the same for all builds.
Environment common_environment();

// The same for libraries, which get no variable that differs from one terminal or job to the next.
Environment library_environment();

// Returns all that a command sees if it is started with these changes.
Variables variables_with(const Environment& changes);

// Whether a variable of this name tells where flagcost was started: in which terminal, login, job
// or folder. A build depends on such a variable only if it names it, and on every other always.
bool tells_of_surroundings(std::string_view name);

// Returns the words of the text that name such variables.
std::set<std::string> surroundings_named_in(std::string_view text);

} // namespace flagcost::build
