#pragma once

#include "study/plan/plan.hpp"

// What a plan needs before it can start: packages and time.
namespace flagcost::study {

// The Debian packages that the workloads name.
Strings packages_of(const Plan& plan);

// Says about how long a long study takes with an empty cache, by the recipes' `build_time` and the
// compiler's speed. It says nothing of one whose builds take only a few minutes.
std::optional<std::string> estimate_time(const Plan& plan, const MeasureSettings& settings,
                                         unsigned jobs);

} // namespace flagcost::study
