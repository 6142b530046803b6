#include "report/ablation.hpp"
#include "report/background.hpp"
#include "report/formats/formats.hpp"
#include "report/formats/html/frame.hpp"
#include "report/formats/html/sections.hpp"
#include "report/reproduce.hpp"

// The HTML page, which is one file that needs no other.
namespace flagcost::report {
namespace {

void add_fact_card(Markup& html, std::string_view id, std::string_view heading,
                   const LabelledLines& lines) {
  if (lines.empty()) {
    return;
  }
  html.add(R"(<div class="card" id="{}"><h3>{}</h3><table class="facts">)", id, heading);
  for (const auto& [label, text] : lines) {
    html.add("<tr><th scope=\"row\">{}</th><td>{}</td></tr>\n", label, text);
  }
  html.add("</table></div>\n");
}

void add_differences(Markup& html, const Table& table) {
  const auto differences = differences_of(table);
  if (differences.empty()) {
    return;
  }
  html.add(R"(<div class="card" id="differences"><h3>What differs</h3><p class="aside">)"
           "<mark>Highlighted</mark> facts differ on one machine, so they are part of what the "
           R"(slowdowns compare.</p><table class="facts">)");
  for (const auto& difference : differences) {
    html.add(R"(<tr class="{}"><th scope="row">{}</th><td><dl>)",
             difference.within_machine ? "within" : "between", difference.name);
    for (const auto& [value, places] : difference.places) {
      html.add("<dt>{}</dt><dd>{}</dd>", join(places, " · "), value);
    }
    html.add("</dl></td></tr>\n");
  }
  html.add("</table></div>\n");
}

void add_system(Markup& html, const Table& table) {
  add_fact_card(html, "common", table.result_sets.size() > 1 ? "In common" : "Machine and tools",
                describe_system(table));
  add_differences(html, table);
  add_fact_card(html, "variants", "Variants", describe_variants(table));
}

struct PageSection {
  bool has_content = false;
  std::string_view id;
  std::string_view link; // its name in the navigation bar
  std::string heading;
  std::function<void(Markup&, const Table&)> add;
};

// Lists the sections in their order, without those that would be empty.
std::vector<PageSection> page_sections(const Table& table) {
  const Strings notes = notes_on(table);
  const auto add_notes = [notes](Markup& html, const Table&) {
    html.add("<ul class=\"card notes\">\n");
    for (const auto& note : notes) {
      html.add("<li>{}</li>\n", note);
    }
    html.add("</ul>\n");
  };
  const Strings commands = commands_for(table);
  const auto add_commands = [commands](Markup& html, const Table& shown) {
    html.add("<pre class=\"card\">{}</pre>\n", join(commands, "\n"));
    if (const std::string needed = needed_files(shown); !needed.empty()) {
      html.add("<p>{}</p>\n", needed);
    }
  };
  const auto any = [&](const auto& holds) { return std::ranges::any_of(table.sections, holds); };
  const bool measured = table.count_rows() > 0;
  const bool unmeasured = any([](const Section& section) { return section.rows.empty(); });
  std::vector<PageSection> sections{
      {measured, "summary", "Summary", summary_title(table), add_summary},
      {measured, "rows", "Table", "Every row", add_heat_map},
      {ablation_of(table).has_value(), "ablation", "Parts", "Which flag costs", add_ablation},
      {tuning_of(table).has_value(), "tuning", "Tuning", "Winning the cost back", add_tuning},
      {!table.explanations.empty(), "why", "Why", "Where the time went", add_explanations},
      {unmeasured, "unmeasured", "Packages", "Built and audited only", add_unmeasured},
      {!notes.empty(), "notes", "Notes", "Notes", add_notes},
      {measured, "charts", "Charts", "Values and samples", add_row_charts},
      {any(has_build_costs), "builds", "Builds", "Code size, memory and build time",
       add_build_costs},
      {any(has_audits), "audit", "Audit", "Is it in the binary?", add_audits},
      {true, "system", "System", "System and flags", add_system},
      {!commands.empty(), "reproduce", "Reproduce", "To reproduce", add_commands}};
  std::erase_if(sections, [](const PageSection& section) { return !section.has_content; });
  return sections;
}

void add_masthead(Markup& html, const Table& table, const std::vector<PageSection>& sections) {
  const Study& study = table.study;
  const std::size_t machines = table.groups().size();

  Strings facts{counted(table.sections.size(), "workload"), counted(table.count_rows(), "row")};
  if (machines > 1) {
    facts.insert(facts.begin(), counted(machines, "machine"));
  } else if (study.machine.contains("cpu")) {
    facts.insert(facts.begin(), study.machine.at("cpu"));
  }
  html.add("<header>\n<p class=\"aside\">{}</p>\n<h1>{}</h1>\n<p>{}</p>\n<nav>", title_of(table),
           study.name, join(facts, " · "));
  for (const auto& section : sections) {
    html.add(R"(<a href="#{}">{}</a> )", section.id, section.link);
  }
  html.add("</nav>\n</header>\n");
}

void add_gate(Markup& html, const Gate& gate) {
  html.add(R"(<div id="gate" class="{}"><b>{}</b><ul>)", gate.passed() ? "card" : "warning",
           gate_verdict(gate));
  for (const auto& detail : gate_details(gate)) {
    html.add("<li>{}</li>", detail);
  }
  html.add("</ul></div>\n");
}

void add_warnings(Markup& html, const Table& table) {
  Strings warnings = table.warnings;
  if (!table.finished) {
    warnings.emplace_back("This study did not finish.");
  }
  for (const auto& warning : warnings) {
    html.add("<p class=\"warning\"><b>Warning:</b> {}</p>\n", warning);
  }
}

} // namespace

std::string to_html(const Table& table) {
  constexpr std::size_t most_roomy_columns = 8;
  constexpr std::size_t most_cells_drawn_at_once = 1000;
  const std::size_t columns = table.columns.size();
  const std::vector<PageSection> sections = page_sections(table);
  Markup html;
  add_head(html, title_of(table));
  html.add("<body class=\"{} {}\" style=\"--columns:{}\">\n",
           columns > most_roomy_columns ? "dense" : "roomy",
           columns * table.count_rows() > most_cells_drawn_at_once ? "long" : "short", columns);
  add_masthead(html, table, sections);
  html.add("<main>\n");
  if (table.gate) {
    add_gate(html, *table.gate);
  }
  add_warnings(html, table);
  for (const auto& section : sections) {
    html.add("<section id=\"{}\">\n<h2>{}</h2>\n", section.id, section.heading);
    section.add(html, table);
    html.add("</section>\n");
  }
  add_foot(html);
  return html.take();
}

} // namespace flagcost::report
