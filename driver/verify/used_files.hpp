#pragma once

#include "verify/evidence.hpp"

namespace flagcost::verify {

// Returns a reason, with the remedy, if the run did not use this build's programs or used another
// copy of one. `other_libraries` are those that the used programs load from outside the build.
std::optional<std::string> why_build_unused(const Evidence& evidence,
                                            const Strings& other_libraries);

} // namespace flagcost::verify
