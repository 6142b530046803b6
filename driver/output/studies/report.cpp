#include "output/studies/background.hpp"
#include "output/studies/breakage.hpp"
#include "output/studies/conclusion.hpp"
#include "output/studies/exemptions.hpp"
#include "output/studies/formats.hpp"
#include "output/studies/reproduce.hpp"
#include "output/studies/sections.hpp"

// The report of a study, for a terminal, in Markdown or as a page.
namespace flagcost::output {
namespace {

Section note_section(const Table& table, Medium /*medium*/) {
  return {"notes", "Notes", {List{without(notes_on(table), warnings_on(table))}}};
}

// The sections, with the most telling first.
constexpr std::array findings{summary_section, breakage_section,  ablation_section,
                              tuning_section,  exemption_section, explanation_section};
constexpr std::array details{rows_section,  unmeasured_section, note_section,
                             chart_section, build_cost_section, audit_section};
constexpr std::array background{system_section, difference_section, variant_section,
                                command_section};

// What a terminal prints last stays on the screen, so it gets the three groups in reverse.
std::vector<Section> sections_of(const Table& table, Medium medium) {
  std::vector<Section> sections;
  const auto add = [&](const auto& group) {
    const auto made = transformed(group, [&](const auto make) { return make(table, medium); });
    sections.insert(medium == Medium::terminal ? sections.begin() : sections.end(), made.begin(),
                    made.end());
  };
  add(findings);
  add(details);
  add(background);
  return sections;
}

std::vector<Block> conclusion_blocks(const Table& table) {
  const Conclusion conclusion = conclude(table, {});
  std::vector<Block> blocks{Paragraph{conclusion.lead}, List{conclusion.variants}};
  for (const std::string& remark : conclusion.remarks) {
    blocks.emplace_back(Paragraph{remark});
  }
  append(blocks, section_of_warnings(warnings_on(table)).blocks);
  return blocks;
}

Document document_of(const Table& table, Medium medium) {
  constexpr std::size_t most_roomy_columns = 8;
  constexpr std::size_t most_cells_drawn_at_once = 1000;
  const std::size_t columns = table.columns.size();
  Document document{.title = title_of(table),
                    .byline = byline_of(table),
                    .conclusion = conclusion_blocks(table),
                    .sections = sections_of(table, medium),
                    .body_classes = fmt::format(
                        "{} {}", columns > most_roomy_columns ? "dense" : "roomy",
                        columns * table.count_rows() > most_cells_drawn_at_once ? "long" : "short"),
                    .columns = columns};
  if (const auto& gate = table.gate) {
    document.verdict = {Paragraph{gate_verdict(*gate), gate->passed() ? Tone::good : Tone::bad},
                        List{gate_details(*gate)}};
  }
  if (medium != Medium::terminal) {
    change_prose(document, [](std::string& text) { text = for_posting(text); });
  }
  return document;
}

} // namespace

std::string to_text(const Table& table, const TerminalStyle& style) {
  return render(document_of(table, Medium::terminal), Medium::terminal, style);
}

Strings advice_on(const Table& table) {
  Document document = document_of(table, Medium::terminal);
  Strings advice;
  change_prose(document, [&](const std::string& text) {
    append(advice, without_advice(text) == text ? Strings() : Strings{text});
  });
  return advice;
}

std::string to_markdown(const Table& table) {
  return render(document_of(table, Medium::markdown), Medium::markdown);
}

std::string to_html(const Table& table) {
  return render(document_of(table, Medium::page), Medium::page);
}

} // namespace flagcost::output
