#include "output/studies/background.hpp"
#include "output/studies/formats.hpp"
#include "output/studies/reproduce.hpp"
#include "output/studies/sections.hpp"

// The report of a study, for a terminal, in Markdown or as a page.
namespace flagcost::output {
namespace {

Section warning_section(const Table& table, Medium /*medium*/) {
  Strings warnings = table.warnings;
  append(warnings, table.finished ? Strings() : Strings{"This study did not finish."});
  return section_of_warnings(warnings);
}

Section note_section(const Table& table, Medium /*medium*/) {
  return {"notes", "Notes", {List{notes_on(table)}}};
}

Section system_section(const Table& table, Medium /*medium*/) {
  return {"system",
          table.result_sets.size() > 1 ? "In common" : "Machine and tools",
          {grid_of_labelled(describe_system(table))},
          "System",
          true};
}

Section difference_section(const Table& table, Medium /*medium*/) {
  Grid grid = grid_of_prose({"Fact", "Value", "Where"});
  for (const auto& [name, values, is_within_machine, holders] : differences_of(table)) {
    for (const auto& [value, names] : holders) {
      grid.add({is_within_machine ? GridCell{name + " *", Tone::doubt} : GridCell{name},
                {value},
                {join(names, ", ")}});
    }
  }
  return {"differences", "What differs",
          with_remark(
              "A fact with * differs on one machine, so it is part of what the slowdowns compare.",
              grid),
          "", true};
}

Section variant_section(const Table& table, Medium /*medium*/) {
  return {"variants", "Variants", {grid_of_labelled(describe_variants(table))}, "", true};
}

Section command_section(const Table& table, Medium medium) {
  const Strings commands = medium == Medium::terminal ? Strings() : commands_for(table);
  return {"reproduce",
          "To reproduce",
          {Code{join(commands, "\n")}, Paragraph{commands.empty() ? "" : needed_files(table)}},
          "Reproduce",
          true};
}

constexpr std::array sections{warning_section,     summary_section, rows_section,
                              unmeasured_section,  note_section,    ablation_section,
                              explanation_section, tuning_section,  chart_section,
                              build_cost_section,  audit_section,   system_section,
                              difference_section,  variant_section, command_section};

// Names the source if there is only one, since that is what a reader looks for first.
std::string subject_of(const Table& table) {
  if (table.subtables.size() != 1) {
    return table.study.name;
  }
  const Workload& workload = table.subtables.front().workload;
  const std::string& source = workload.provenance.source;
  return contains(source, workload.name) ? source : join(distinct({workload.name, source}), ", ");
}

Document document_of(const Table& table, Medium medium) {
  constexpr std::size_t most_roomy_columns = 8;
  constexpr std::size_t most_cells_drawn_at_once = 1000;
  const std::size_t columns = table.columns.size();
  Document document{
      .title = "What the flags cost: " + subject_of(table),
      .byline = title_of(table),
      .sections = transformed(sections, [&](const auto make) { return make(table, medium); }),
      .body_classes =
          fmt::format("{} {}", columns > most_roomy_columns ? "dense" : "roomy",
                      columns * table.count_rows() > most_cells_drawn_at_once ? "long" : "short"),
      .columns = columns};
  if (const auto& gate = table.gate) {
    document.verdict = {Paragraph{gate_verdict(*gate), gate->passed() ? Tone::good : Tone::bad},
                        List{gate_details(*gate)}};
  }
  // What a terminal prints last stays on the screen, so the results come last there.
  if (medium == Medium::terminal) {
    std::ranges::stable_partition(document.sections, &Section::is_background);
  }
  return document;
}

} // namespace

std::string to_text(const Table& table, const TerminalStyle& style) {
  return render(document_of(table, Medium::terminal), Medium::terminal, style);
}

std::string to_markdown(const Table& table) {
  return render(document_of(table, Medium::markdown), Medium::markdown);
}

std::string to_html(const Table& table) {
  return render(document_of(table, Medium::page), Medium::page);
}

} // namespace flagcost::output
