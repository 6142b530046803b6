#pragma once

#include "run/executor.hpp"

#include <variant>

// Finds out which loops of flagcost.h a workload has, and how many passes they are to make.
namespace flagcost::measure {

// Whether the program was compiled with a call of flagcost_slice.
bool has_loops(const fs::path& program);

// Runs a baseline once, and returns the workload's metrics with all their counts. Unless they are
// sliced already, they are replaced by the loops that the run has, if it has any.
std::variant<std::vector<Metric>, Failure> survey_loops(const Workload& workload,
                                                        run::Executor& executor,
                                                        const std::string& baseline,
                                                        MethodId method);

// A timer for a profile: each loop makes this many times its passes, without a break.
run::Timer unbroken_timer(const Workload& workload, std::uint64_t factor);

} // namespace flagcost::measure
