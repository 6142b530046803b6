#pragma once

#include "report/table.hpp"

// One row's cells from separate sittings. docs/method.md gives the reasoning.
namespace flagcost::report {

// One cell from those that the files of one label have. A failure in any of them stands.
Cell pool(const std::vector<const Cell*>& cells, const Metric& metric);

// Gives `pooled` the mean of the slowdowns that `cells` have within their own files, with the
// error between those.
void compare_within_files(Cell& pooled, const std::vector<const Cell*>& cells, double precision);

// Compares two pooled cells that have values, but share no rounds.
void compare_across_files(Cell& cell, const Cell& baseline, double precision);

} // namespace flagcost::report
