#pragma once

#include "report/table.hpp"

// Numbers as short text.
namespace flagcost::report {

// "3.342 ±0.021", or "2.903M ±0.012M": four digits or more, and the error in the same place.
std::string format_value(double value, const std::optional<double>& error);

// "1.46× ±1.2%": the ratio, and how far its interval reaches as a share of it, rounded up.
std::string format_slowdown(const Slowdown& slowdown);

// "full", or "partial 97%", rounded down so that a gap never reads as 100%.
std::string format_coverage(const Coverage& coverage);

// Of a build that was not measured: its failure, "identical", its weakest coverage, or "built".
std::string format_outcome(const BuildRecord& build);

// The weakest coverage, "not audited" for an imported column, or empty if nothing is promised.
std::string format_audit(const Table& table, const Section& section, std::size_t column);

} // namespace flagcost::report
