#pragma once

#include "report/table.hpp"

// The answer that a report opens with: one line per column.
namespace flagcost::report::page {

struct Answer {
  std::string title;
  bool is_baseline = false;
  std::string against;             // its baseline, where its group has several
  std::optional<Slowdown> overall; // none for a baseline
  std::string instead;           // what stands there without it: "baseline", a status or "no mean"
  std::optional<Slowdown> worst; // of all its rows, in the mean or not
  std::string worst_row;
  std::string gaps;        // "2 of 9 rows: build-failed", or empty
  std::string audit;       // the weakest coverage behind its numbers, or empty
  std::string audit_place; // where that is, if it is doubtful
  bool audit_doubtful = false;
};

std::vector<Answer> answers_of(const Table& table);

} // namespace flagcost::report::page
