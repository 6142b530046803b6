#pragma once

#include "build/builder.hpp"
#include "model/study.hpp"

namespace flagcost::run {

// Returns the run that gives the variant's build its profile, if it needs one. That is the workload
// with the variant's training script in place of the timed step.
std::optional<build::Training> training_for(const Study& study, const Workload& workload,
                                            const Variant& variant);

} // namespace flagcost::run
