#include "base/support/quantity.hpp"
#include "output/studies/libraries.hpp"
#include "output/studies/sections.hpp"

// The sections on the builds: how they went, their sizes and times, and what the audit found.
namespace flagcost::output {
namespace {

// Describes a build that was not measured: its failure, or its audit and the size of its code.
GridCell outcome_cell(const Table& table, const Subtable& subtable, std::size_t column) {
  const BuildSummary& build = subtable.builds[column];
  if (build.record.status != Status::ok) {
    return {std::string(name_of(build.record.status)), Tone::doubt};
  }
  const std::string size = format_code_size(table, subtable, column);
  const std::string audit = build.record.coverage.empty() ? "built" : format_audit(build.record);
  return {build.record.identical ? "identical" : audit + (size.empty() ? "" : ", code " + size),
          build.audit && is_unproven(*build.audit) ? Tone::doubt : Tone::plain};
}

// Lets `add_build` add rows for each build, under the name of its workload.
Grid grid_of_builds(const Table& table, Grid grid, const auto& add_build) {
  for (const auto& subtable : table.subtables) {
    grid.add({{subtable.workload.name, Tone::strong}}, GridRow::Kind::heading);
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      add_build(grid, subtable, column, table.study.variants[column].name);
    }
    if (grid.rows.back().kind == GridRow::Kind::heading) {
      grid.rows.pop_back();
    }
  }
  return grid;
}

// Names the first functions with unprotected sites. A click shows all that are stored.
GridCell gap_cell(const Finding& finding) {
  constexpr std::size_t most_named = 3;
  GridCell cell{is_unproven(finding.verdict) ? finding.note : "", Tone::aside};
  Strings functions = distinct(transformed(finding.unprotected, &Site::function));
  const std::uint64_t all = std::max(finding.unprotected.size(), finding.unprotected_sites());
  const bool has_more = functions.size() > most_named || all > finding.unprotected.size();
  functions.resize(std::min(functions.size(), most_named));
  if (!finding.unprotected.empty()) {
    cell.text = fmt::format("{}: {}{} {}", counted(all, "unprotected site"), join(functions, ", "),
                            has_more ? ", …" : ".", cell.text);
  }
  cell.details = transformed(finding.unprotected, [](const Site& site) {
    return fmt::format("{} at {:#x}{}: {}", site.function, site.address,
                       site.file.empty() ? "" : fmt::format(" ({}:{})", site.file, site.line),
                       site.reason);
  });
  return cell;
}

void add_findings(Grid& grid, std::string title, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    grid.add({{std::exchange(title, "")},
              {finding.mitigation},
              {format_coverage(finding), is_unproven(finding.verdict) ? Tone::doubt : Tone::plain},
              {finding.counts()},
              gap_cell(finding)});
  }
}

} // namespace

Section unmeasured_section(const Table& table, Medium /*medium*/) {
  Grid grid = grid_with_columns_of(table);
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    grid.columns[column + 1].title = table.columns[column].title;
  }
  for (const auto& subtable : table.subtables) {
    if (subtable.rows.empty()) {
      auto cells =
          table.per_column(std::bind_front(outcome_cell, std::cref(table), std::cref(subtable)));
      cells.insert(cells.begin(), {subtable.workload.name});
      grid.add(std::move(cells));
    }
  }
  return {"unmeasured", "Built and audited only", {grid}, "Packages"};
}

// A size or time of zero is not known.
Section build_cost_section(const Table& table, Medium medium) {
  const auto add_build = [&](Grid& grid, const Subtable& subtable, std::size_t column,
                             const std::string& name) {
    const BuildSummary& build = subtable.builds[column];
    const BuildSummary& baseline = subtable.builds[table.baseline_of(column)];
    std::vector<GridCell> cells{{name}};
    const auto add_size = [&](auto own, auto base, double kib_each) {
      const bool is_compared = &build != &baseline && own > 0 && base > 0;
      append(
          cells,
          {{own > 0 ? format_size(static_cast<double>(own) * kib_each) : "–"},
           {is_compared ? format_growth(static_cast<double>(own) / static_cast<double>(base)) : "",
            Tone::aside}});
    };
    add_size(build.record.code_bytes, baseline.record.code_bytes, 1.0 / 1024);
    add_size(build.peak_kib, baseline.peak_kib, 1);
    const double seconds = build.record.build_seconds;
    cells.push_back({seconds > 0 ? fmt::format("{:.2f} s", seconds) : "–"});
    if (build.record.code_bytes > 0 || build.peak_kib > 0 || seconds > 0) {
      grid.add(std::move(cells));
    }
  };
  const Grid grid = medium != Medium::page ? Grid()
                                           : grid_of_builds(table,
                                                            {{{},
                                                              {"Code", Content::numbers},
                                                              {},
                                                              {"Peak memory", Content::numbers},
                                                              {},
                                                              {"Build", Content::numbers}}},
                                                            add_build);
  return {"builds", "Code size, memory and build time",
          with_remark("These have no intervals. Peak memory is the most that any run took. Build "
                      "time is the CPU time of one build; variants may share compilations, so it "
                      "is no measure of a flag's cost.",
                      grid),
          "Builds"};
}

Section audit_section(const Table& table, Medium medium) {
  const auto add_build = [](Grid& grid, const Subtable& subtable, std::size_t column,
                            const std::string& name) {
    const BuildRecord& build = subtable.builds[column].record;
    add_findings(grid, name, coverage_of_program(build));
    for (const auto& library : build.rebuilt_libraries) {
      add_findings(grid, name + ": " + library.recipe.workload.name, library.coverage);
    }
  };
  const Grid grid = medium != Medium::page ? Grid()
                                           : grid_of_builds(table,
                                                            {{{},
                                                              {"Mitigation"},
                                                              {"Verdict"},
                                                              {"Protected", Content::numbers},
                                                              {"Gaps", Content::prose}}},
                                                            add_build);
  return {"audit", "Is it in the binary?",
          with_remark("Each mitigation that a variant promises, checked in the machine code of the "
                      "programs that were run.",
                      grid),
          "Audit"};
}

} // namespace flagcost::output
