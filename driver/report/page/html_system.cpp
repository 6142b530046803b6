#include "report/differences.hpp"
#include "report/heading.hpp"
#include "report/page/html_parts.hpp"

namespace flagcost::report::page {
namespace {

void add_fact_card(Markup& html, std::string_view id, std::string_view heading,
                   const Labelled& lines) {
  if (lines.empty()) {
    return;
  }
  html.add(R"(<div class="card" id="{}"><h3>{}</h3><table class="facts">)", id, heading);
  for (const auto& [label, text] : lines) {
    html.add("<tr><th scope=\"row\">{}</th><td>{}</td></tr>\n", label, text);
  }
  html.add("</table></div>\n");
}

void add_disagreements(Markup& html, const Table& table) {
  const std::vector<Disagreement> disagreements = disagreements_of(table);
  if (disagreements.empty()) {
    return;
  }
  html.add(R"(<div class="card" id="differences"><h3>What differs</h3><p class="aside">)"
           "<mark>Highlighted</mark> facts differ on one machine, so they are part of what the "
           R"(slowdowns compare.</p><table class="facts">)");
  for (const auto& [name, within_machine, sides] : disagreements) {
    html.add(R"(<tr class="{}"><th scope="row">{}</th><td><dl>)",
             within_machine ? "within" : "between", name);
    for (const auto& side : sides) {
      html.add("<dt>{}</dt><dd>{}</dd>", join(side.places, " · "), side.value);
    }
    html.add("</dl></td></tr>\n");
  }
  html.add("</table></div>\n");
}

} // namespace

void add_system(Markup& html, const Table& table) {
  add_fact_card(html, "common", table.origins.size() > 1 ? "In common" : "Machine and tools",
                describe_system(table));
  add_disagreements(html, table);
  add_fact_card(html, "variants", "Variants", describe_variants(table));
}

} // namespace flagcost::report::page
