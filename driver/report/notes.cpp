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
    const std::size_t index = _index.emplace(text, _remarks.size()).first->second;
    (index == _remarks.size() ? _remarks.emplace_back(Remark{text}) : _remarks[index])
        .variants[where.workload]
        .push_back(where.variant);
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
  std::map<std::string, std::size_t> _index;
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

void remark_on(const Table& table, const Section& section, std::size_t column, Remarks& remarks) {
  const BuildRecord& build = section.builds[column].record;
  const std::vector<Failure> failures = failures_of(section, column);
  for (const auto& failure : failures) {
    remarks.add(build, fmt::format("{}: {}", name_of(failure.status), failure.reason));
  }
  if (table.is_imported(column) || (!failures.empty() && !has_values(section, column))) {
    return;
  }
  for (const auto& coverage : build.coverage) {
    if (coverage.verdict == AuditVerdict::partial) {
      remarks.add(build, gap_in(coverage));
    } else if (coverage.verdict == AuditVerdict::unverifiable) {
      remarks.add(build, fmt::format("{} is unverifiable: {}", coverage.mitigation, coverage.note));
    }
  }
  for (const auto& note : build.notes) {
    remarks.add(build, note);
  }
  if (!section.workload.check.checks_anything() && !section.rows.empty()) {
    remarks.add(build, "the output was not checked");
  }
}

// A cell with a slowdown, beside its baseline's.
struct Comparison {
  const Cell& cell;
  const Cell& baseline;
  bool same_programs; // or imported ones, which --layouts cannot check
};

bool is_small_difference(const Comparison& compared) {
  constexpr double layout_effect = 0.03;
  const Slowdown& slowdown = *compared.cell.slowdown;
  return !compared.same_programs && differs(slowdown) &&
         std::abs(slowdown.ratio - 1) < layout_effect;
}

bool is_understated(const Comparison& compared) {
  constexpr double large = 1.1;
  return compared.cell.basis == Basis::paired && compared.cell.method == MethodId::lockstep &&
         compared.cell.slowdown->ratio > large;
}

bool mixes_methods(const Comparison& compared) {
  return compared.cell.log_ratio.size() > 1 && compared.cell.basis != Basis::paired &&
         compared.cell.method != compared.baseline.method &&
         (compared.cell.method == MethodId::lockstep ||
          compared.baseline.method == MethodId::lockstep);
}

bool any_comparison(const Table& table, const auto& holds) {
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const std::size_t baseline = table.baseline_of(column);
    for (const auto& section : table.sections) {
      const std::string& programs = section.builds[column].record.programs_sha256;
      const bool same_programs =
          table.is_imported(column) ||
          (!programs.empty() && programs == section.builds[baseline].record.programs_sha256);
      if (std::ranges::any_of(section.rows, [&](const Row& row) {
            return row.cells[column].is_compared() &&
                   holds(Comparison{row.cells[column], row.cells[baseline], same_programs});
          })) {
        return true;
      }
    }
  }
  return false;
}

Strings cautions_on(const Table& table) {
  const auto any_rests_on = [&](Basis basis) {
    return any_comparison(table,
                          [&](const Comparison& compared) { return compared.cell.basis == basis; });
  };
  Strings cautions;
  if (std::ranges::any_of(table.origins, &Origin::imported)) {
    cautions.emplace_back("Imported results are not audited: nothing shows that the flags reached "
                          "the programs, or that their output was right.");
  }
  if (any_rests_on(Basis::unpaired)) {
    cautions.emplace_back("Columns that were measured apart have no paired rounds. Their intervals "
                          "are unpaired, and leave out boot-to-boot variation and slow drift; to "
                          "include those, repeat each label in several files.");
  }
  if (any_rests_on(Basis::repeated)) {
    cautions.emplace_back("Where a label was repeated, the intervals come from the spread "
                          "between its files, and so include boot-to-boot variation. With fewer "
                          "than four files they are very wide.");
  }
  if (any_comparison(table, mixes_methods)) {
    cautions.emplace_back("Some unpaired cells set lockstep against alternation, which differ a "
                          "little; measure all files with --method alternate.");
  }
  if (table.study.settings.layouts == 1 && any_comparison(table, is_small_difference)) {
    cautions.emplace_back(
        "A difference under 3% may come from code layout alone; check it with --layouts 8.");
  }
  if (any_comparison(table, is_understated)) {
    cautions.emplace_back(
        "Lockstep understates large overheads; confirm them with --method alternate.");
  }
  return cautions;
}

} // namespace

Strings notes_on(const Table& table) {
  Remarks remarks(table);
  Strings libraries;
  for (const auto& section : table.sections) {
    for (std::size_t column = 0; column < section.builds.size(); ++column) {
      remark_on(table, section, column, remarks);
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
  append(notes, table.remarks);
  append(notes, cautions_on(table));
  return notes;
}

} // namespace flagcost::report
