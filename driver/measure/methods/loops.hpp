#pragma once

#include "base/model/study.hpp"
#include "measure/run/executor.hpp"

#include <variant>

// Finds out which loops of flagcost.h a workload has, and how many passes they are to make.
namespace flagcost::measure {

// Whether the program was compiled with a call of flagcost_slice.
bool has_loops(const fs::path& program);

// Runs a baseline once, and returns the workload with all the counts of its metrics. Unless they
// are sliced already, they are replaced by the loops that the run has, if it has any.
std::variant<Workload, Failure> count_loops(Workload workload, run::Executor& executor,
                                            const std::string& baseline, MethodId method);

// The timer of plain runs: each loop makes its plain passes without a break, as one slice.
run::Timer plain_timer(const Workload& workload);

// A timer for a profile: each loop makes this many times its passes, without a break.
run::Timer unbroken_timer(const Workload& workload, std::uint64_t factor);

} // namespace flagcost::measure
