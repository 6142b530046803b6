#pragma once

#include "output/studies/phrases.hpp"

// The summary that the charts of the HTML page and of the SVG file show.
namespace flagcost::output {

// One column's line in the summary. A text is empty if it does not apply.
struct ColumnSummary {
  std::string title;
  bool is_baseline = false;
  std::string against; // reads "against X" if the baseline is not the machine's first column
  std::optional<Slowdown> overall; // the geometric mean; a baseline has none
  std::string overall_text;        // the mean with its mark, "baseline", a status or "no mean"
  std::string interval;            // the mean's interval
  std::string gaps;                // such as "2 of 9 rows: build-failed"
  bool is_audited = false;
  std::string audit;    // the weakest coverage behind the numbers, or "not audited" if imported
  std::string unproven; // the mitigation and workload of that coverage, if it is unproven
};

// Returns one summary per column.
std::vector<ColumnSummary> summarise(const Table& table);

} // namespace flagcost::output
