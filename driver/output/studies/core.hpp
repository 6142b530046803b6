#pragma once

#include "output/studies/phrases.hpp"

// Says which state of the core the numbers of a table describe.
namespace flagcost::output {

// The state that most of the slowdowns describe. Returns nothing if the gauge was not read.
std::optional<CoreState> shown_state(const Table& table);

// The share of the measuring time in which the core was quiet, if the gauge was read.
std::optional<double> quiet_share(const Table& table);

// Says in one line which state the table shows and how often the core was in it. It may be empty.
std::string core_line(const Table& table);

// Returns the cell's slowdown in the other state than `shown`, unless the cell shows that one
// already or has none.
std::optional<Slowdown> slowdown_beside(const Cell& cell, CoreState shown);
// Names the cell's own state if it is not the table's, or else gives no text.
std::string unlike_state(const Cell& cell, CoreState shown);
// Writes both for a format with room: "shared core: 8.61× ±2.0%", or "measured on a shared core".
std::string core_remark(const Cell& cell, std::optional<CoreState> shown);

// Says what was really measured where that is not what was asked for, or the clock moved.
Strings notes_on_core(const Table& table);

} // namespace flagcost::output
