#include "report/notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace flagcost::report {
namespace {

// Says each thing once, with all the places where it holds.
class Remarks {
public:
  explicit Remarks(const Table& table) : _table(table) {}

  void add(const BuildRecord& where, const std::string& text) {
    auto found = std::ranges::find(_remarks, text, &Remark::text);
    if (found == _remarks.end()) {
      found = _remarks.insert(found, {text, {}});
    }
    found->variants[where.workload].push_back(where.variant);
  }

  Strings all() const {
    Strings result;
    for (const auto& remark : _remarks) {
      result.push_back(fmt::format("{}: {}", places_of(remark), remark.text));
    }
    return result;
  }

private:
  struct Remark {
    std::string text;
    std::map<std::string, Strings> variants; // by workload
  };

  std::string places_of(const Remark& remark) const {
    std::map<Strings, Strings> workloads; // by their variants
    for (const auto& [workload, variants] : remark.variants) {
      workloads[variants].push_back(workload);
    }
    Strings places;
    for (const auto& [variants, names] : workloads) {
      if (variants.size() == _table.study.variants.size()) {
        places.push_back(join(names, ", "));
      } else if (names.size() == _table.sections.size()) {
        places.push_back(join(variants, ", "));
      } else {
        places.push_back(fmt::format("{} under {}", join(names, ", "), join(variants, ", ")));
      }
    }
    return join(places, "; ");
  }

  const Table& _table;
  std::vector<Remark> _remarks;
};

std::string gap_in(const Coverage& coverage) {
  std::map<std::string, int> reasons;
  for (const auto& site : coverage.unprotected) {
    ++reasons[site.reason];
  }
  const auto commonest =
      std::ranges::max_element(reasons, {}, [](auto& item) { return item.second; });
  return fmt::format("{} is partial: {}", coverage.mitigation,
                     commonest == reasons.end() ? coverage.note : commonest->first);
}

void remark_on(const Section& section, std::size_t column, Remarks& remarks) {
  const BuildRecord& build = section.builds[column].record;
  if (const Cell& cell = section.rows.at(0).cells[column]; cell.status != Status::ok) {
    remarks.add(build, fmt::format("{}: {}", name_of(cell.status), cell.reason));
    return;
  }
  for (const auto& coverage : build.coverage) {
    if (coverage.verdict == "partial") {
      remarks.add(build, gap_in(coverage));
    } else if (coverage.verdict == "unverifiable") {
      remarks.add(build, fmt::format("{} is unverifiable: {}", coverage.mitigation, coverage.note));
    }
  }
  for (const auto& note : build.notes) {
    remarks.add(build, note);
  }
  if (!section.workload.output_checked) {
    remarks.add(build, "the output was not checked");
  }
}

bool any_cell(const Table& table, const auto& holds) {
  return std::ranges::any_of(table.sections, [&](const Section& section) {
    return std::ranges::any_of(section.rows, [&](const Row& row) {
      return std::ranges::any_of(
          row.cells, [&](const Cell& cell) { return cell.status == Status::ok && holds(cell); });
    });
  });
}

bool is_small_difference(const Cell& cell) {
  constexpr double layout_effect = 0.03;
  const stats::Verdict verdict = cell.slowdown->verdict;
  return (verdict == stats::Verdict::slower || verdict == stats::Verdict::faster) &&
         std::abs(cell.slowdown->ratio - 1) < layout_effect;
}

bool is_understated(const Cell& cell) {
  constexpr double large = 1.1;
  return cell.method == Method::lockstep && cell.slowdown->ratio > large;
}

} // namespace

Strings notes_on(const Table& table) {
  Remarks remarks(table);
  Strings libraries;
  for (const auto& section : table.sections) {
    for (std::size_t column = 0; column < section.builds.size(); ++column) {
      remark_on(section, column, remarks);
      append_new(libraries, section.builds[column].record.unhardened_libraries);
    }
  }
  Strings notes = remarks.all();
  if (!table.finished) {
    notes.insert(notes.begin(),
                 "This study did not finish; `flagcost run --resume -o FILE` continues it.");
  }
  if (!libraries.empty()) {
    notes.push_back(
        fmt::format("Not rebuilt, so the same in every column: {}.", join(libraries, ", ")));
  }
  if (table.study.settings.layouts == 1 && any_cell(table, is_small_difference)) {
    notes.emplace_back(
        "A difference under 3% may come from code layout alone; check it with --layouts 8.");
  }
  if (any_cell(table, is_understated)) {
    notes.emplace_back(
        "Lockstep understates large overheads; confirm them with --method alternate.");
  }
  return notes;
}

std::string geomean_note(const Table& table) {
  if (table.geomean_rows == 0) {
    return "No row has a value in every column, so there is no geometric mean.";
  }
  const bool all = table.geomean_workloads.size() == table.sections.size();
  return fmt::format("The geometric mean covers {}{}, with workloads weighted equally.",
                     counted(table.geomean_rows, "row"),
                     all ? "" : " (only " + join(table.geomean_workloads, ", ") + ")");
}

} // namespace flagcost::report
