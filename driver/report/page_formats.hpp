#pragma once

#include "report/table.hpp"

// The formats for publishing. docs/reports.md describes them.
namespace flagcost::report {

// One file that needs no other.
std::string to_html(const Table& table);
// The chart of each variant's overall slowdown.
std::string to_svg(const Table& table);
// GitHub's dialect.
std::string to_markdown(const Table& table);
// One line per cell.
std::string to_csv(const Table& table);
// One line per sample.
std::string samples_to_csv(const Table& table);

} // namespace flagcost::report
