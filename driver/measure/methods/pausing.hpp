#pragma once

#include "measure/methods/runner.hpp"

// Says when runs may be paused, or share a core, without a change to what they measure.
namespace flagcost::measure {

constexpr std::string_view fails_in_turns =
    "its runs fail, or their clock goes on, when they take turns";

// Whether a metric is a number that the program takes from the wall clock.
bool reads_wall_clock(const Workload& workload);

// Finds out which of the warmed-up variants may be paused, and tells the runner. It may make
// further runs.
void find_pausable(Runner& runner, const Strings& variants);

// Takes the variants that cannot take turns with the others out of a group, whose first member is
// their baseline. Returns why, if none is left. It makes one pilot round with the method.
Objection keep_those_that_take_turns(Runner& runner, const Method& method, Strings& group,
                                     Progress& progress);

} // namespace flagcost::measure
