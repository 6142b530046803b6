#pragma once

#include "study/plan.hpp"

namespace flagcost::study {

// Throws Error for a mistake in the options.
recipe::Workload workload_of(const Project& project);

} // namespace flagcost::study
