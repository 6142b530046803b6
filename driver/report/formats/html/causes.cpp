#include "report/ablation.hpp"
#include "report/formats/html/sections.hpp"
#include "report/reproduce.hpp"
#include "report/tuning.hpp"
#include "support/quantity.hpp"

// The sections on where the cost comes from: which flag, and which function; and on what wins it
// back.
namespace flagcost::report {
namespace {

void add_slowdown_cell(Markup& html, const std::optional<Slowdown>& slowdown) {
  html.add("<td>{}{}</td>", slowdown ? format_slowdown(*slowdown) : "–",
           slowdown ? verdict_mark(*slowdown) : "");
}

void add_annotated_line(Markup& html, const AnnotatedLine& site) {
  html.add("<li><b>{}</b> {} at {}:{}{}", format_share(site.share), name_of(site.kind), site.file,
           site.line, site.detail.empty() ? "" : ": " + site.detail);
  if (!site.text.empty()) {
    html.add("<pre>{}</pre>", trim(site.text));
  }
  if (!site.advice.empty()) {
    html.add("<p><b>Advice:</b> {}</p>", site.advice);
  }
  html.add("</li>");
}

void add_explanation(Markup& html, const Explanation& explanation) {
  html.add(
      R"(<article class="card why"><h3>{} under {}</h3><p class="aside">{}</p><table class="facts">)",
      explanation.workload, explanation.variant, explanation.summary);
  for (const auto& function : explanation.functions) {
    html.add(R"(<tr><th scope="row">{}</th><td><code>{}</code><ul>)",
             explanation.sampled ? format_share(function.share) : "", function.name);
    for (const auto& site : function.sites) {
      add_annotated_line(html, site);
    }
    if (explanation.sampled && !function.sites.empty()) {
      html.add("<li><b>{}</b> on no line</li>", format_share(function.unattributed()));
    }
    html.add("</ul></td></tr>\n");
  }
  html.add("</table><ul>");
  for (const auto& site : explanation.unprotected) {
    html.add("<li>Unprotected: {} at {}:{}: {}</li>", name_of(site.kind), site.file, site.line,
             site.detail);
  }
  for (const auto& note : explanation.notes) {
    html.add(R"(<li class="aside">{}</li>)", note);
  }
  html.add("</ul></article>\n");
}

} // namespace

void add_ablation(Markup& html, const Table& table) {
  const Ablation ablation = *ablation_of(table);
  html.add(
      R"(<div class="card scroll"><table class="coverage"><thead><tr><th>Part of {}</th><th>Alone</th><th>Added last</th></tr></thead><tbody>)",
      ablation.set);
  for (const auto& part : ablation.parts) {
    html.add(R"(<tr><th scope="row">{}</th>)", part.name);
    for (const auto& slowdown : {part.alone, part.added_last}) {
      add_slowdown_cell(html, slowdown);
    }
    html.add("</tr>\n");
  }
  html.add("</tbody></table></div>\n<p class=\"aside\">{}</p>\n", describe(ablation));
}

void add_tuning(Markup& html, const Table& table) {
  const TuningText described = describe(tuning_of(table).value(), table);
  html.add(R"(<div class="card scroll"><table class="coverage">)");
  for (const auto& [title, group] : described.groups) {
    html.add(R"(<tbody><tr class="group"><th colspan="3" scope="rowgroup">{}</th></tr>)", title);
    for (const auto& [label, slowdown, remark] : group) {
      html.add(R"(<tr><th scope="row">{}</th>)", label);
      add_slowdown_cell(html, slowdown);
      html.add("<td>{}</td></tr>\n", remark);
    }
    html.add("</tbody>");
  }
  html.add("</table></div>\n<p>{}</p>\n", without_local_paths(described.conclusion));
}

void add_explanations(Markup& html, const Table& table) {
  for (const auto& explanation : table.explanations) {
    add_explanation(html, explanation);
  }
}

} // namespace flagcost::report
