#include "output/studies/phrases.hpp"

#include "base/support/pattern.hpp"
#include "base/support/quantity.hpp"
#include "base/support/shell_words.hpp"
#include "output/studies/core.hpp"

namespace flagcost::output {

std::string legend_of_marks(const Table& table) {
  const auto may_be_chance = [](const std::optional<Slowdown>& slowdown) {
    return slowdown && differs(*slowdown) && !stands_out(*slowdown);
  };
  const bool has_such_cell =
      std::ranges::any_of(table.geomeans, may_be_chance) ||
      std::ranges::any_of(table.rows(), [&](const auto& row) {
        return std::ranges::any_of(row.second.cells, may_be_chance, &Cell::slowdown);
      });
  return fmt::format(
      "= means the same within {:g}%, and ? unresolved.{}", table.study.settings.precision * 100,
      has_such_cell ? " ~ marks a difference that, among so many, may be chance." : "");
}

std::string format_coverage(const Coverage& coverage) {
  if (coverage.verdict != AuditVerdict::partial || coverage.total_sites == 0) {
    return std::string(name_of(coverage.verdict));
  }
  return fmt::format("partial {}%", coverage.protected_sites * 100 / coverage.total_sites);
}

std::string format_audit(const BuildRecord& build) {
  const auto count = [&](AuditVerdict verdict) {
    return std::ranges::count(build.coverage, verdict, &Finding::verdict);
  };
  const Finding* weakest = weakest_coverage(build);
  if (weakest && weakest->verdict == AuditVerdict::unverifiable && count(AuditVerdict::full) > 0) {
    return fmt::format("{} full, {} unverifiable", count(AuditVerdict::full),
                       count(AuditVerdict::unverifiable));
  }
  return weakest ? format_coverage(*weakest) : "";
}

std::string format_code_size(const Table& table, const Subtable& subtable, std::size_t column) {
  const auto growth = table.code_growth(subtable, column);
  if (growth && table.is_baseline(column)) {
    return format_size(static_cast<double>(subtable.builds[column].record.code_bytes) / 1024);
  }
  return growth ? format_growth(*growth) : "";
}

// Where the kernel puts a program moves its peak by some pages, so a small program needs more.
std::string format_memory_growth(const BuildSummary& build) {
  constexpr double least_share = 0.02;
  constexpr double least_kib = 512;
  const auto& growth = build.memory_growth;
  const double share = growth ? std::abs(1 - 1 / growth->ratio) : 0;
  return share >= least_share && share * static_cast<double>(build.peak_kib) >= least_kib &&
                 differs(*growth)
             ? format_growth(growth->ratio)
             : "";
}

std::string format_rust_flags(const Table& table, std::size_t column) {
  // rustc hands these features on to LLVM, and warns that they may go.
  static const Pattern unstable("^-Z|^-Ctarget-feature=.*(lvi-|retpoline|seses|harden-sls)");
  Strings flags;
  for (const auto& subtable : table.subtables) {
    for (const std::string& flag : subtable.builds[column].record.rust_flags) {
      append_new(flags, {quote_word(flag) + (unstable.find(flag, 0) ? " (unstable)" : "")});
    }
  }
  return join(flags, " ");
}

std::string unit_and_direction(const Row& row) {
  const std::string unit = ShownUnit(row).name;
  return fmt::format("{}{}{} is better", unit, unit.empty() ? "" : ", ",
                     name_of(row.metric.better));
}

std::string row_label(const Table& table, const Subtable& subtable, const Row& row) {
  return table.subtables.size() == 1 ? row.metric.name : row_name(subtable, row);
}

std::string title_of(const Table& table) {
  constexpr std::size_t most_named = 3;
  constexpr std::string_view package = "source package "; // its name and version follow
  const Strings projects = distinct(transformed(table.subtables, [&](const Subtable& subtable) {
    const Workload& workload = subtable.workload;
    const std::string& source = workload.provenance.source;
    const std::string& name = workload.family.empty() ? workload.name : workload.family;
    return source.starts_with(package) ? source.substr(package.size()) : name;
  }));
  return table.study.title.empty()
             ? fmt::format("What the flags {}: {}", table.study.only_tests ? "break" : "cost",
                           some_of(projects, most_named))
             : table.study.title;
}

std::string byline_of(const Table& table) {
  const Study& study = table.study;
  return fmt::format("flagcost {}: study {}{}, {}", study.program_version, study.name,
                     study.label.empty() ? "" : " (" + study.label + ")", study.started);
}

std::string summary_title(const Table& table) {
  if (std::ranges::count_if(table.study.variants, &Variant::is_baseline) == 1) {
    return "Overall slowdown against " + table.study.variants.front().name;
  }
  return table.groups().size() > 1 ? "Overall slowdown, each machine against its own baseline"
                                   : "Overall slowdown, each variant against its own baseline";
}

std::string some_of(const Strings& names, std::size_t most) {
  return names.size() <= most || names.size() == most + 1
             ? join(names, ", ")
             : fmt::format("{} and {} more",
                           join(transformed(names | std::views::take(most), std::identity()), ", "),
                           names.size() - most);
}

std::string geomean_note(const Table& table) {
  constexpr std::size_t most_named = 8;
  if (table.geomean_rows == 0) {
    return "No row has a slowdown in every column, so there is no geometric mean.";
  }
  Strings covered;
  for (const auto& subtable : table.subtables) {
    if (subtable.in_geomean) {
      covered.push_back(subtable.workload.name);
    }
  }
  std::string which;
  if (covered.size() < table.subtables.size() && covered.size() <= most_named) {
    which = " (only " + join(covered, ", ") + ")";
  } else if (table.geomean_rows < table.count_rows()) {
    const bool has_others =
        std::ranges::any_of(table.rows(), [](const auto& row) { return !row.second.in_means; });
    which = fmt::format(" of {} (those that all columns have{})", table.count_rows(),
                        has_others ? ", without monitors and summaries" : "");
  }
  return fmt::format("The geometric mean covers {}{}{}.", counted(table.geomean_rows, "row"), which,
                     covered.size() > 1 ? ", with workloads weighted equally" : "");
}

std::string cell_legend(const Table& table) {
  return fmt::format(
      "A slowdown above 1 is worse, whichever way the metric points. Its ± is the reach of the 95% "
      "interval, and a value's ± is its standard error. {}",
      legend_of_marks(table));
}

std::string chart_legend(const Table& table) {
  return std::string(trim(fmt::format(
      "{} {} Ranges and whiskers are 95% intervals, and the scale is logarithmic. Above "
      "1 is worse. {}",
      core_line(table), geomean_note(table), legend_of_marks(table))));
}

} // namespace flagcost::output
