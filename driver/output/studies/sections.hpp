#pragma once

#include "base/support/markup.hpp"
#include "output/document/document.hpp"
#include "output/studies/phrases.hpp"
#include "results/compare/tuning.hpp"

// The sections of a study's report. Each is one function, and one entry in the list in report.cpp.
// It returns an empty section if it has nothing to say.
namespace flagcost::output {

Section summary_section(const Table& table, Medium medium);
Section rows_section(const Table& table, Medium medium);
Section unmeasured_section(const Table& table, Medium medium);
Section ablation_section(const Table& table, Medium medium);
Section explanation_section(const Table& table, Medium medium);
Section tuning_section(const Table& table, Medium medium);
Section chart_section(const Table& table, Medium medium);
Section build_cost_section(const Table& table, Medium medium);
Section audit_section(const Table& table, Medium medium);
Section system_section(const Table& table, Medium medium);
Section difference_section(const Table& table, Medium medium);
Section variant_section(const Table& table, Medium medium);
Section command_section(const Table& table, Medium medium);

// What the sections share.

GridCell slowdown_cell(const std::optional<Slowdown>& slowdown);
// Has a column for labels, and one without a title for each of the table's.
Grid grid_with_columns_of(const Table& table);
Rendered heat_map_of(const Table& table);
// What a tuning has won, and which candidates were refused or not tried.
std::string conclusion_of(const TuningOutcome& outcome, const Table& table);
std::string losers_of(const TuningOutcome& outcome, const Table& table);
// Writes ", from zero-init", and what else is known of a check beside its own words.
std::string describe_check(const CheckDetails& check);
// How much time a variant adds, and where most of it lies.
std::string conclusion_of(const Explanation& explanation);
// Returns the costliest function if it clearly has a share of a clear cost, and else null.
const FunctionCost* clear_cause(const Explanation& explanation);

// Adds the body of an HTML table that is `width` cells wide. It calls `add_line` for each column of
// the report, under a heading for each machine.
void add_line_per_column(Markup& html, const Table& table, int width, const auto& add_line) {
  for (const auto& [machine, first, end] : table.groups()) {
    html.add("<tbody>");
    if (!machine.empty()) {
      html.add(R"(<tr class="group"><th colspan="{}" scope="rowgroup">{}</th></tr>)", width,
               machine);
    }
    for (std::size_t column = first; column < end; ++column) {
      add_line(column);
    }
    html.add("</tbody>");
  }
}

} // namespace flagcost::output
