#include "report/ablation.hpp"
#include "report/heading.hpp"
#include "report/notes.hpp"
#include "report/page/assets.hpp"
#include "report/page/html_parts.hpp"
#include "report/page/wording.hpp"
#include "report/page_formats.hpp"

#include <algorithm>
#include <functional>

namespace flagcost::report {
namespace page {
namespace {

struct Part {
  std::string_view id;
  std::string_view link;
  std::string heading;
  std::function<void(Markup&, const Table&)> add;
};

// A part with nothing to say is left out.
std::vector<Part> parts_of(const Table& table) {
  std::vector<Part> parts;
  const bool measured = table.count_rows() > 0;
  if (measured) {
    parts = {{"summary", "Summary", summary_title(table), add_summary},
             {"rows", "Table", "Every row", add_heat_map}};
  }
  if (ablation_of(table)) {
    parts.push_back({"ablation", "Parts", "Which flag costs", add_ablation});
  }
  if (!table.explanations.empty()) {
    parts.push_back({"why", "Why", "Where the time went", add_explanations});
  }
  if (std::ranges::any_of(table.sections,
                          [](const Section& section) { return section.rows.empty(); })) {
    parts.push_back({"unmeasured", "Packages", "Built and audited only", add_unmeasured});
  }
  if (const Strings notes = notes_on(table); !notes.empty()) {
    parts.push_back({"notes", "Notes", "Notes", [notes](Markup& html, const Table&) {
                       html.add("<ul class=\"card notes\">\n");
                       for (const auto& note : notes) {
                         html.add("<li>{}</li>\n", note);
                       }
                       html.add("</ul>\n");
                     }});
  }
  if (measured) {
    parts.push_back({"charts", "Charts", "Values and samples", add_row_charts});
  }
  if (has_build_costs(table)) {
    parts.push_back({"builds", "Builds", "Code size, memory and build time", add_build_costs});
  }
  if (has_audits(table)) {
    parts.push_back({"audit", "Audit", "Is it in the binary?", add_audits});
  }
  parts.push_back({"system", "System", "System and flags", add_system});
  if (const Strings commands = commands_for(table); !commands.empty()) {
    parts.push_back(
        {"reproduce", "Reproduce", "To reproduce", [commands](Markup& html, const Table&) {
           html.add("<pre class=\"card\">{}</pre>\n", join(commands, "\n"));
         }});
  }
  return parts;
}

void add_head(Markup& html, const Table& table) {
  html.add(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<link rel="icon" href="data:,">
<style>
)",
           title_of(table));
  html.add_asset(page_css);
  html.add("</style>\n</head>\n");
}

void add_masthead(Markup& html, const Table& table, const std::vector<Part>& parts) {
  const Study& study = table.study;
  const std::size_t machines = groups_of(table).size();
  const auto cpu = study.machine.find("cpu");
  Strings facts{counted(table.sections.size(), "workload"), counted(table.count_rows(), "row")};
  if (machines > 1) {
    facts.insert(facts.begin(), counted(machines, "machine"));
  } else if (cpu != study.machine.end()) {
    facts.insert(facts.begin(), cpu->second);
  }
  html.add("<header>\n<p class=\"aside\">{}</p>\n<h1>{}</h1>\n<p>{}</p>\n<nav>", title_of(table),
           study.name, join(facts, " · "));
  for (const auto& part : parts) {
    html.add(R"(<a href="#{}">{}</a> )", part.id, part.link);
  }
  html.add("</nav>\n</header>\n");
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

void add_body(Markup& html, const Table& table) {
  constexpr std::size_t most_roomy_columns = 8;
  constexpr std::size_t most_cells_drawn_at_once = 1000;
  const std::size_t columns = table.columns.size();
  const std::vector<Part> parts = parts_of(table);
  html.add("<body class=\"{} {}\" style=\"--columns:{}\">\n",
           columns > most_roomy_columns ? "dense" : "roomy",
           columns * table.count_rows() > most_cells_drawn_at_once ? "long" : "short", columns);
  add_masthead(html, table, parts);
  html.add("<main>\n");
  add_warnings(html, table);
  for (const auto& part : parts) {
    html.add("<section id=\"{}\">\n<h2>{}</h2>\n", part.id, part.heading);
    part.add(html, table);
    html.add("</section>\n");
  }
  html.add("</main>\n<script>\n");
  html.add_asset(page_js);
  html.add("</script>\n</body>\n</html>\n");
}

} // namespace
} // namespace page

std::string to_html(const Table& table) {
  page::Markup html;
  page::add_head(html, table);
  page::add_body(html, table);
  return html.take();
}

} // namespace flagcost::report
