#pragma once

#include "build/builder/builder.hpp"
#include "measure/run/executor.hpp"

namespace flagcost::explain {

// Samples one run of the record's variant. Returns the shares of its CPU time that lay outside its
// build and the libraries that were rebuilt for it, largest first. Throws Error if sampling is
// forbidden or the run fails.
std::vector<TimeShare> time_not_rebuilt(run::Executor& executor, const Workload& workload,
                                        const BuildRecord& record, const build::Build& build);

} // namespace flagcost::explain
