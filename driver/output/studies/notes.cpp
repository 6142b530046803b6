#include "base/support/pattern.hpp"
#include "output/studies/background.hpp"
#include "output/studies/libraries.hpp"
#include "output/studies/phrases.hpp"
#include "results/compare/ordered_map.hpp"

#include "output/studies/core.hpp"
#include <cmath>

namespace flagcost::output {
namespace {

std::string describe_gap(const Finding& coverage) {
  std::map<std::string, int> reasons;
  for (const auto& site : coverage.unprotected) {
    ++reasons[site.reason];
  }
  const auto commonest =
      std::ranges::max_element(reasons, {}, [](auto& item) { return item.second; });
  const bool by_sites = coverage.verdict == AuditVerdict::partial && !reasons.empty();
  return fmt::format("{} is {}: {}", coverage.mitigation, name_of(coverage.verdict),
                     by_sites ? commonest->first : coverage.note);
}

constexpr const char* unfinished =
    "This study did not finish; `flagcost run --resume -o FILE` continues it.";

// Notes on single rows. However many rows have one of a kind, it is said once.
class RowNotes {
public:
  void add(const std::string& kind, const std::string& row, const std::string& text) {
    _by_kind[kind][text].push_back(row);
  }

  // A note that `all_rows` have needs no names.
  Strings texts(std::size_t all_rows) const {
    constexpr std::size_t few = 3;
    Strings notes;
    for (const auto& [kind, rows_by_text] : _by_kind) {
      std::size_t count = 0;
      for (const auto& [text, rows] : rows_by_text) {
        count += rows.size();
        if (rows_by_text.size() <= few) {
          notes.push_back(rows.size() == all_rows ? text : some_of(rows, few) + ": " + text);
        }
      }
      if (const auto& [text, rows] = rows_by_text.front(); rows_by_text.size() > few) {
        notes.push_back(fmt::format("{} rows, such as {}: {}", count, rows.front(), text));
      }
    }
    return notes;
  }

private:
  OrderedMap<std::string, OrderedMap<std::string, Strings>> _by_kind;
};

Strings notes_on_failures(const Subtable& subtable, std::size_t column) {
  const auto text_of = [](const Cell& cell) {
    return fmt::format("{}: {}", name_of(cell.status), cell.reason);
  };
  if (subtable.rows.empty()) {
    return transformed(subtable.failed_cells(column), text_of);
  }
  RowNotes notes;
  for (const Row& row : subtable.rows) {
    if (const Cell& cell = row.cells[column]; !cell.has_value()) {
      notes.add(why_not_compared(cell), row.metric.name, text_of(cell));
    }
  }
  return notes.texts(subtable.rows.size());
}

// Lockstep adds to the time of some programs, and the baseline may have run under another method
// too.
bool do_values_mislead(const Row& row, const Cell& cell, const Cell& baseline) {
  constexpr double widest_gap = 0.1;
  return cell.is_compared() && cell.basis == Basis::paired && cell.method != baseline.method &&
         std::abs(row.metric.cost_sign() * std::log(cell.value / baseline.value) -
                  std::log(cell.slowdown->ratio)) > widest_gap;
}

// A short report leaves out how single benchmarks of a suite were measured, since it shows few.
Strings notes_on_method(const Table& table, const Subtable& subtable, std::size_t column,
                        bool is_short) {
  RowNotes remarks;
  bool has_one_layout = false;
  for (const Row& row : subtable.rows) {
    const Cell& cell = row.cells[column];
    has_one_layout |= cell.layouts == 1 && !cell.log_ratio.empty();
    if (!is_short && do_values_mislead(row, cell, row.cells[table.baseline_of(column)])) {
      remarks.add("values", row.metric.name,
                  "the value is from another method than the baseline's, so only the slowdown "
                  "compares them");
    }
    // Remarks of one kind differ only in their numbers.
    if (!cell.remark.empty() && !(is_short && subtable.workload.is_suite())) {
      remarks.add(cell.remark.substr(0, cell.remark.find_first_of("0123456789")), row.metric.name,
                  cell.remark);
    }
  }
  Strings notes = remarks.texts(subtable.rows.size());
  // Equal programs have equal layouts.
  const std::string& programs = subtable.builds[column].record.programs_sha256;
  if (has_one_layout &&
      programs != subtable.builds[table.baseline_of(column)].record.programs_sha256) {
    notes.emplace_back("the slowdown compares these two binaries, so a few percent of it may come "
                       "from where their code happens to lie");
  }
  return notes;
}

// Says how many more calls level 3 checks than the first column with level 2.
Strings notes_on_fortify_level(const Table& table, const Subtable& subtable, std::size_t column) {
  const auto checked_in = [&](std::size_t one, bool at_level_3) -> std::uint64_t {
    const Strings& promised = table.study.variants[one].mitigations;
    const Finding* found =
        find_by(subtable.builds[one].record.coverage, "fortify", &Finding::mitigation);
    return found && contains(promised, "fortify") && contains(promised, "fortify-3") == at_level_3
               ? found->protected_sites
               : 0;
  };
  const std::uint64_t more = checked_in(column, true);
  for (std::size_t other = 0; more > 0 && other < table.columns.size(); ++other) {
    if (const std::uint64_t fewer = checked_in(other, false); fewer > 0) {
      return {fmt::format("FORTIFY checks {} at level 3, against {} under {}: {:+.0f}%",
                          counted(more, "call"), fewer, table.columns[other].title,
                          100 * (static_cast<double>(more) / static_cast<double>(fewer) - 1))};
    }
  }
  return {};
}

Strings notes_on_build(const Table& table, const Subtable& subtable, std::size_t column,
                       bool is_short) {
  const Strings failures = notes_on_failures(subtable, column);
  Strings notes = is_short ? Strings() : failures;
  if (table.is_imported(column) || (!failures.empty() && !subtable.has_values(column))) {
    append(notes, distinct({subtable.workload.note}));
    return notes;
  }
  const BuildRecord& build = subtable.builds[column].record;
  for (const auto& coverage : build.coverage) {
    if (!is_short && (coverage.verdict == AuditVerdict::partial ||
                      coverage.verdict == AuditVerdict::unverifiable)) {
      notes.push_back(describe_gap(coverage));
    }
  }
  append(notes, notes_on_fortify_level(table, subtable, column));
  if (const auto& cpu = subtable.builds[column].cpu_slowdown) {
    notes.push_back("CPU time parts from wall time, and changes by " + format_overhead(*cpu));
  }
  append(notes, notes_on_libraries(build, subtable));
  append(notes, notes_on_method(table, subtable, column, is_short));
  append(notes, build.notes);
  append(notes, distinct({subtable.workload.note}));
  if (!subtable.workload.check.checks_anything() && !subtable.rows.empty()) {
    notes.emplace_back(subtable.workload.is_suite() ? "the benchmarks' results were not compared; "
                                                      "only crashes and their own errors would show"
                                                    : "the output was not checked");
  }
  return notes;
}

// Names a set of builds briefly. It leaves out the variants, or the workloads, if all are meant.
std::string name_builds(const Table& table,
                        const std::map<std::string, Strings>& variants_by_workload,
                        std::size_t most) {
  std::map<Strings, Strings> workloads_by_variants;
  for (const auto& [workload, variants] : variants_by_workload) {
    workloads_by_variants[variants].push_back(workload);
  }
  Strings parts;
  for (const auto& [variants, workloads] : workloads_by_variants) {
    if (variants.size() == table.columns.size()) {
      parts.push_back(some_of(workloads, most));
    } else if (workloads.size() == table.subtables.size()) {
      parts.push_back(some_of(variants, most));
    } else {
      parts.push_back(
          fmt::format("{} under {}", some_of(workloads, most), some_of(variants, most)));
    }
  }
  return join(parts, "; ");
}

// The limits of the measurement that apply to at least one slowdown in the table.
struct Limits {
  bool unpaired = false;
  bool repeated = false;
  bool mixed_methods = false;
  bool understated = false;
  bool lacks_cpu_time = false;
};

void find_limits(Limits& limits, const Table& table, std::size_t column) {
  constexpr double large_slowdown = 1.1;
  const std::size_t baseline = table.baseline_of(column);
  for (const auto& [subtable, row] : table.rows()) {
    const Cell& cell = row.cells[column];
    if (!cell.is_compared()) {
      continue;
    }
    const bool paired = cell.basis == Basis::paired;
    const bool lockstep = cell.method == MethodId::lockstep;
    limits.unpaired |= cell.basis == Basis::unpaired;
    limits.lacks_cpu_time |= !paired && subtable.workload.run.cpus != 1;
    limits.repeated |= cell.basis == Basis::repeated;
    limits.mixed_methods |= !paired && cell.log_ratio.size() > 1 &&
                            lockstep != (row.cells[baseline].method == MethodId::lockstep);
    limits.understated |= paired && lockstep && cell.slowdown->ratio > large_slowdown;
  }
}

// Libraries of which the audit says the same stand together.
std::string note_on_other_libraries(const Table& table, bool is_short) {
  Strings names;
  OrderedMap<std::string, Strings> names_by_remark;
  for (const OtherLibrary& library : other_libraries_of(table)) {
    names_by_remark[library.mitigations].push_back(names.emplace_back(library.name));
  }
  if (names.empty() || is_short) {
    return names.empty() ? "" : "The flags did not reach " + some_of(names, 2) + ".";
  }
  Strings groups;
  for (const auto& [remark, group] : names_by_remark) {
    groups.push_back(with_remark(join(group, ", "),
                                 group.size() > 1 && !remark.empty() ? "each " + remark : remark));
  }
  // Under LTO, some flags reach Rust's library all the same.
  const bool has_rust = contains(join(names, ""), rust_library_file);
  return fmt::format("Not rebuilt{}: {}.", has_rust ? "" : ", so the same in every column",
                     join(groups, "; "));
}

Strings collect_notes(const Table& table, bool is_short) {
  OrderedMap<std::string, std::map<std::string, Strings>> builds_by_note;
  for (const auto& subtable : table.subtables) {
    for (std::size_t column = 0; column < subtable.builds.size(); ++column) {
      const BuildRecord& build = subtable.builds[column].record;
      for (const auto& note : notes_on_build(table, subtable, column, is_short)) {
        builds_by_note[note][build.workload].push_back(build.variant);
      }
    }
  }
  Limits limits;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    find_limits(limits, table, column);
  }

  Strings notes;
  const auto note_if = [&](bool applies, const std::string& note) {
    if (applies) {
      notes.push_back(note);
    }
  };
  note_if(!table.finished && !is_short, unfinished);
  append(notes, table.input_notes);
  for (const auto& [note, builds] : builds_by_note) {
    notes.push_back(name_builds(table, builds, is_short ? 3 : SIZE_MAX) + ": " + note);
  }
  append(notes, distinct({note_on_other_libraries(table, is_short)}));
  for (const auto& set : table.result_sets) {
    const Strings titles = distinct(transformed(set.failed_tests, &FailedTest::title));
    note_if(!titles.empty(),
            fmt::format("{}: these tests failed: {}.", set.name, join(titles, ", ")));
  }
  note_if(std::ranges::any_of(table.result_sets, &ResultSet::imported),
          "Imported results are not audited: nothing shows that the flags reached the programs, or "
          "that their output was right.");
  note_if(limits.unpaired,
          "Columns that were measured apart have no paired rounds, so their intervals are unpaired "
          "and leave out boot-to-boot variation and slow drift; to include those, repeat each "
          "label in several files.");
  note_if(limits.repeated,
          "Where a label was repeated, the intervals come from the spread between its files, and "
          "so include boot-to-boot variation. With fewer than four files they are very wide.");
  note_if(limits.lacks_cpu_time,
          "CPU time is not compared across files, and on several cores wall time can hide a cost.");
  note_if(limits.mixed_methods,
          "Some unpaired cells set lockstep against alternation, which differ a little; measure "
          "all files with --method alternate.");
  note_if(limits.understated,
          "Lockstep understates large overheads; confirm them with --method alternate.");
  append(notes, notes_on_core(table));
  return notes;
}

} // namespace

Strings warnings_on(const Table& table) {
  Strings warnings = table.warnings;
  append(warnings, table.finished ? Strings() : Strings{unfinished});
  return warnings;
}

Strings notes_on(const Table& table) {
  return collect_notes(table, false);
}

Strings short_notes_on(const Table& table) {
  return transformed(collect_notes(table, true), [](const std::string& note) {
    static const Pattern first_sentence(R"(^.*?[a-z]\.(?= [A-Z]))");
    return std::string(first_sentence.find(note, 0).value_or(note));
  });
}

} // namespace flagcost::output
