#include "base/support/pattern.hpp"
#include "results/compare/compare.hpp"
#include "results/compare/wording.hpp"

#include <cmath>

namespace flagcost::compare {
namespace {

// Each item has several names. Returns for each whether one of them is wanted.
std::vector<bool> matches(const std::vector<Strings>& names, const Strings& wanted,
                          std::string_view option) {
  Strings known;
  std::vector<bool> kept;
  for (const auto& own : names) {
    append(known, own);
    kept.push_back(std::ranges::find_first_of(own, wanted) != own.end());
  }
  for (const auto& name : wanted) {
    require_known(name, distinct(known), "{}: there is no '{}'", option, name);
  }
  return kept;
}

template <typename Item>
void keep(std::vector<Item>& items, const std::vector<bool>& kept) {
  std::size_t index = 0;
  for (auto& item : std::exchange(items, {})) {
    if (kept[index++]) {
      items.push_back(std::move(item));
    }
  }
}

void drop_unused_result_sets(Table& table) {
  std::vector<bool> used(table.result_sets.size());
  for (const auto& column : table.columns) {
    for (const std::size_t set : column.result_sets) {
      used[set] = true;
    }
  }
  for (auto& column : table.columns) {
    for (std::size_t& set : column.result_sets) {
      set = static_cast<std::size_t>(
          std::count(used.begin(), used.begin() + static_cast<std::ptrdiff_t>(set), true));
    }
  }
  keep(table.result_sets, used);
  table.study.machine = common_facts(table.result_sets);
}

void keep_columns(Table& table, const Strings& wanted) {
  const auto names = table.per_column([&](std::size_t column) {
    const Column& own = table.columns[column];
    return Strings{own.title, own.variant, own.machine, table.study.variants[column].name,
                   table.result_set_of(column).label};
  });
  std::vector<bool> kept = matches(names, wanted, "-v");
  for (std::size_t column = kept.size(); column-- > 0;) { // a baseline stands before its variants
    kept[table.baseline_of(column)] = kept[table.baseline_of(column)] || kept[column];
  }
  keep(table.columns, kept);
  keep(table.study.variants, kept);
  drop_unused_result_sets(table);
  for (auto& subtable : table.subtables) {
    keep(subtable.builds, kept);
    for (auto& row : subtable.rows) {
      keep(row.cells, kept);
    }
  }
}

void keep_workloads(Table& table, const Strings& wanted) {
  const auto names = transformed(table.subtables, [](const Subtable& subtable) {
    return Strings{subtable.workload.name, subtable.workload.family};
  });
  keep(table.subtables, matches(names, wanted, "-w"));
}

// Whether a workload has failed before it could show that it is a suite.
bool may_be_failed_suite(const Subtable& subtable) {
  return subtable.workload.suite != HarnessId::none && subtable.rows.size() == 1 &&
         subtable.rows.front().metric.is_run_time() && !subtable.has_values(0);
}

// Benchmarks whose names are not known might match, so their failures stay beside those that do.
void keep_rows(Table& table, const std::string& expression) {
  const Pattern pattern(expression);
  const auto is_match = [&](const Subtable& subtable, const Row& row) {
    return pattern.find(row_name(subtable, row), 0).has_value();
  };
  const auto kept =
      filtered(table.rows(), [&](const auto& row) { return is_match(row.first, row.second); });
  const bool is_for_suites =
      std::ranges::all_of(kept, [](const auto& row) { return row.first.workload.is_suite(); });
  for (auto& subtable : table.subtables) {
    if (!is_for_suites || !may_be_failed_suite(subtable)) {
      std::erase_if(subtable.rows, [&](const Row& row) {
        return !is_match(subtable, row) && !(is_for_suites && row.metric.is_unnamed);
      });
    }
  }
  std::erase_if(table.subtables, [](const Subtable& subtable) { return subtable.rows.empty(); });
  if (table.subtables.empty()) {
    fail("--rows: '{}' matches no row; they read like 'leveldb: readrandom'", expression);
  }
}

// A failed test has no row, but is chosen as if it had one.
void keep_failed_tests(Table& table, const Selection& selection) {
  const Pattern rows(selection.rows);
  for (auto& set : table.result_sets) {
    std::erase_if(set.failed_tests, [&](const FailedTest& test) {
      return !(selection.workloads.empty() || contains(selection.workloads, test.title)) ||
             !rows.find(test.title + ": " + test.description, 0);
    });
  }
}

// Returns the largest change in a row, whether that is a loss or a gain.
double impact_of(const Row& row) {
  double largest = 0;
  for (const auto& cell : row.cells) {
    largest = std::max(largest, cell.is_compared() ? std::abs(std::log(cell.slowdown->ratio)) : 0);
  }
  return largest;
}

} // namespace

void select(Table& table, const Selection& selection) {
  const std::size_t all_rows = table.count_rows();
  if (!selection.columns.empty()) {
    keep_columns(table, selection.columns);
  }
  if (!selection.workloads.empty()) {
    keep_workloads(table, selection.workloads);
  }
  if (!selection.rows.empty()) {
    keep_rows(table, selection.rows);
  }
  keep_failed_tests(table, selection);
  std::erase_if(table.explanations, [&](const Explanation& one) {
    return !find_by(table.columns, one.variant, &Column::variant) ||
           !find_by(table.subtables, one.workload, [](auto& part) { return part.workload.name; });
  });
  if (table.count_rows() < all_rows) {
    table.input_notes.push_back(fmt::format(
        "A filter hides {} of {}.", all_rows - table.count_rows(), counted(all_rows, "row")));
  }
  if (table.count_rows() < all_rows || !selection.columns.empty()) {
    table.update_geomeans();
  }
  if (selection.by_impact) {
    for (auto& subtable : table.subtables) {
      std::ranges::stable_sort(subtable.rows, std::greater(), impact_of);
    }
    std::ranges::stable_sort(table.subtables, std::greater(), [](const Subtable& subtable) {
      return subtable.rows.empty() ? 0 : impact_of(subtable.rows.front());
    });
  }
}

} // namespace flagcost::compare
