#include "report/page/summary.hpp"

#include "report/numbers.hpp"
#include "report/page/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::report::page {
namespace {

void note_rows(Answer& answer, const Table& table, std::size_t column) {
  std::size_t rows = 0;
  std::size_t lacking = 0;
  Strings causes;
  for (const auto& section : table.sections) {
    for (const auto& row : section.rows) {
      const Cell& cell = row.cells[column];
      ++rows;
      if (cell.status != Status::ok || (!cell.slowdown && !answer.is_baseline)) {
        ++lacking;
        append_new(causes,
                   {std::string(cell.status == Status::ok ? "no baseline" : name_of(cell.status))});
      } else if (!answer.is_baseline && cell.slowdown->verdict != stats::Verdict::identical &&
                 (!answer.worst || cell.slowdown->ratio > answer.worst->ratio)) {
        answer.worst = cell.slowdown;
        answer.worst_row = row_name(section, row);
      }
    }
  }
  if (lacking == rows && !answer.is_baseline) {
    answer.instead = join(causes, ", ");
  } else if (lacking > 0) {
    answer.gaps = fmt::format("{} of {}: {}", lacking, counted(rows, "row"), join(causes, ", "));
  }
}

// A build without numbers speaks only if no other does: it has no part in what the line shows.
void note_audit(Answer& answer, const Table& table, std::size_t column) {
  const auto has_numbers = [&](const Section& section) { return has_values(section, column); };
  const bool any_numbers = std::ranges::any_of(table.sections, has_numbers);
  BuildRecord candidates;
  Strings workloads;
  for (const auto& section : table.sections) {
    const Coverage* weakest = weakest_coverage(section.builds[column].record);
    if (weakest && (!any_numbers || has_numbers(section))) {
      candidates.coverage.push_back(*weakest);
      workloads.push_back(section.workload.name);
    }
  }
  if (const Coverage* weakest = weakest_coverage(candidates)) {
    answer.audit = format_coverage(*weakest);
    answer.audit_doubtful = is_doubtful(weakest->verdict);
    if (answer.audit_doubtful) {
      const auto index = static_cast<std::size_t>(weakest - candidates.coverage.data());
      answer.audit_place = fmt::format("{} in {}", weakest->mitigation, workloads[index]);
    }
  } else if (table.is_imported(column)) {
    answer.audit = "not audited";
  }
}

} // namespace

std::vector<Answer> answers_of(const Table& table) {
  std::vector<Answer> answers;
  for (const Group& group : groups_of(table)) {
    for (std::size_t column = group.first; column < group.end; ++column) {
      const std::size_t baseline = table.baseline_of(column);
      Answer answer{.title = table.columns[column].title, .is_baseline = baseline == column};
      answer.instead = answer.is_baseline ? "baseline" : "no mean";
      if (!answer.is_baseline) {
        answer.overall = table.geomeans[column];
        answer.against = baseline == group.first ? "" : table.columns[baseline].title;
      }
      note_rows(answer, table, column);
      note_audit(answer, table, column);
      answers.push_back(std::move(answer));
    }
  }
  return answers;
}

} // namespace flagcost::report::page
