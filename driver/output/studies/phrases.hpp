#pragma once

#include "results/compare/wording.hpp"

// The phrases that the formats of a study share, as plain text that is not yet escaped.
namespace flagcost::output {

using namespace compare;

// An imported column shows this in place of an audit verdict.
constexpr const char* not_audited = "not audited";
// Writes "full", or "partial 97%". The share is rounded down so that a gap never reads as 100%.
std::string format_coverage(const Coverage& coverage);
// Writes the build's weakest coverage, or "5 full, 1 unverifiable" if that would hide what is
// known. There is no text if its variant promises nothing.
std::string format_audit(const BuildRecord& build);
// Writes the size of a baseline's code, or the growth of a variant's, if that is known.
std::string format_code_size(const Table& table, const Subtable& subtable, std::size_t column);
// Writes the growth of a variant's peak memory, like "+35.2%", if it clearly differs.
std::string format_memory_growth(const BuildSummary& build);
// Writes the flags that a column gave rustc and names the unstable ones, if it has compiled Rust.
std::string format_rust_flags(const Table& table, std::size_t column);

// Writes "us/op, lower is better".
std::string unit_and_direction(const Row& row);
// Names a row, with its workload if the table has several.
std::string row_label(const Table& table, const Subtable& subtable, const Row& row);
// The study's own title, or else "What the flags cost: " and the project.
std::string title_of(const Table& table);
// Writes "flagcost 0.1: study kernel (mitigations=off), 2025-03-01 10:00:00".
std::string byline_of(const Table& table);
// Writes "Overall slowdown against baseline".
std::string summary_title(const Table& table);

// Writes "a, b and 3 more".
std::string some_of(const Strings& names, std::size_t most);

// Writes "Gate passed: ..." or "Gate failed: ...", as one sentence with the budget.
std::string gate_verdict(const Gate& gate);
// Describes the worst failures that are proven, up to `most`, and sums up the others by kind.
Strings gate_details(const Gate& gate, std::size_t most = 10);

// Says what the geometric mean covers, or why there is none.
std::string geomean_note(const Table& table);
// Says what the numbers and marks in a cell mean.
std::string legend_of_marks(const Table& table);
std::string cell_legend(const Table& table);
// Says what the chart of the overall slowdowns shows.
std::string chart_legend(const Table& table);

// Puts a remark in brackets after a text, unless it is empty.
inline std::string with_remark(const std::string& text, const std::string& remark) {
  return remark.empty() ? text : fmt::format("{} ({})", text, remark);
}

} // namespace flagcost::output
