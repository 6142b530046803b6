#pragma once

#include "report/table.hpp"

// The short phrases that the page, the chart and the Markdown have in common.
namespace flagcost::report::page {

// "1.46× ±1.2%" or "3.342 ±0.021" in two parts. The second may be empty.
std::pair<std::string, std::string> split_at_error(const std::string& text);

// "1.46×", or "identical".
std::string ratio_text(const Slowdown& slowdown);
// "1.44 to 1.48", rounded outwards; "no interval"; or empty for an identical build.
std::string interval_text(const Slowdown& slowdown);
// " =" for `same`, " ?" for `unresolved`, else empty.
std::string_view verdict_mark(const Slowdown& slowdown);

// "us/op, lower is better".
std::string unit_and_direction(const Metric& metric);
// "Overall slowdown against baseline".
std::string summary_title(const Table& table);
// What the marks and the numbers in a cell mean.
std::string cell_legend(const Table& table);

} // namespace flagcost::report::page
