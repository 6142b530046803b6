#pragma once

#include "report/table.hpp"

// The Phoronix Test Suite's composite.xml. docs/comparing.md says how it maps to a table.
namespace flagcost::report {

// A column and an origin per System, for combine(). Only what flagcost itself wrote has slowdowns
// yet. Throws Error with file, line and cause.
Table read_pts(const fs::path& file);

std::string to_pts(const Table& table);

} // namespace flagcost::report
