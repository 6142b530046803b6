#pragma once

#include "measure/methods/runner.hpp"

namespace flagcost::measure {

// Whether the workload has a row for the run's time, and this warmed-up variant takes much the same
// time however fast its code is. Such a row could not show a slowdown. An ordinary program is
// cleared by one more run, which takes twice as long as usual.
bool runs_for_fixed_time(Runner& runner, const std::string& variant);

} // namespace flagcost::measure
