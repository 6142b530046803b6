#pragma once

#include "report/table.hpp"

// The numbers and phrases that the formats share, as plain text that is not yet escaped.
namespace flagcost::report {

// Writes "3.342 ±0.021" or "2.903M ±0.012M": at least four digits, and the error to the same place.
std::string format_value(double value, const std::optional<double>& error);
// Writes "1.46× ±1.2%": the ratio, and how far its interval reaches as a share of it, rounded up.
// A wide interval is given by its ends, as in "9.63× (4.69–19.75)".
std::string format_slowdown(const Slowdown& slowdown);
// Splits either of those into the number and the margin after it, which may be empty.
std::pair<std::string, std::string> split_at_margin(const std::string& text);

// Writes "1.46×", or "identical".
std::string format_ratio(const Slowdown& slowdown);
// Writes "1.44 to 1.48", rounded outwards, or "no interval". An identical build gets no text.
std::string format_interval(const Slowdown& slowdown);
// Returns " =" for the verdict `same`, " ?" for `unresolved`, " ~" for a difference that does not
// stand out, and no text for the others.
std::string verdict_mark(const Slowdown& slowdown);
// Writes the ratio 1.035 as "+3.5%".
std::string format_growth(double ratio);
// Writes "+3.5% (+3.1% to +4.0%)", with the interval rounded outwards, or nothing if identical.
std::string format_overhead(const Slowdown& slowdown);
// Names the method, or gives no text if it is not known.
std::string format_method(MethodId method);
// Says why a cell has no slowdown: its status, or "no baseline" if it has a value.
std::string why_not_compared(const Cell& cell);

// An imported column shows this in place of an audit verdict.
constexpr const char* not_audited = "not audited";
// Writes "full", or "partial 97%". The share is rounded down so that a gap never reads as 100%.
std::string format_coverage(const Coverage& coverage);
// Writes the build's weakest coverage, or "5 full, 1 unverifiable" if that would hide what is
// known. There is no text if its variant promises nothing.
std::string format_audit(const BuildRecord& build);
// Describes a build that was not measured: its failure, "identical", its audit, or "built".
std::string format_outcome(const BuildRecord& build);
// The same, with the size of its code, or for a variant with its growth.
std::string format_outcome_and_size(const Table& table, const Section& section, std::size_t column);
// Whether that outcome is a failure or an unproven mitigation, which formats highlight.
bool is_bad_outcome(const BuildSummary& build);

// Writes "leveldb: readrandom".
std::string row_name(const Section& section, const Row& row);
// Writes "us/op, lower is better".
std::string unit_and_direction(const Metric& metric);
// Writes "flagcost 0.1: study kernel (mitigations=off), 2025-03-01 10:00:00".
std::string title_of(const Table& table);
// Writes "Overall slowdown against baseline".
std::string summary_title(const Table& table);

// Writes "Gate passed: ..." or "Gate failed: ...", as one sentence with the budget.
std::string gate_verdict(const Gate& gate);
// Writes "leveldb readrandom under retpoline: over budget: ...".
std::string describe(const Gate::Failure& failure);
// Describes the first few failures, and counts the others.
Strings gate_details(const Gate& gate);

// Says what the geometric mean covers, or why there is none.
std::string geomean_note(const Table& table);
// Says what the numbers and marks in a cell mean.
std::string cell_legend(const Table& table);
// Says what the chart of the overall slowdowns shows.
std::string chart_legend(const Table& table);

} // namespace flagcost::report
