#include "report/geomean.hpp"
#include "report/notes.hpp"
#include "report/numbers.hpp"
#include "report/page/axis.hpp"
#include "report/page/html_parts.hpp"
#include "report/page/wording.hpp"

namespace flagcost::report::page {
namespace {

void add_small(Markup& html, std::string_view kind, const std::string& text) {
  if (!text.empty()) {
    html.add(R"(<small class="{}">{}</small>)", kind, text);
  }
}

void add_answer_line(Markup& html, const Answer& answer, const RatioAxis& axis) {
  html.add(R"(<tr class="{}"><th scope="row">{})", answer.is_baseline ? "base" : "variant",
           answer.title);
  add_small(html, "aside", answer.against.empty() ? "" : "against " + answer.against);
  add_small(html, "doubt", answer.gaps);

  html.add(R"(</th><td class="overall">)");
  if (const auto& overall = answer.overall) {
    html.add("<b>{}{}</b>", ratio_text(*overall), verdict_mark(*overall));
    add_small(html, "aside", interval_text(*overall));
  } else {
    html.add(R"(<span class="{}">{}</span>)", answer.is_baseline ? "aside" : "doubt",
             answer.instead);
  }

  html.add(R"(</td><td class="plot"><svg aria-hidden="true">)");
  axis.draw_grid(html);
  if (answer.overall) {
    html.add(R"(<svg y="50%">)");
    axis.draw_bar(html, *answer.overall, 0);
    html.add("</svg>");
  }

  html.add(R"(</svg></td><td class="worst">)");
  if (const auto& worst = answer.worst) {
    const auto [ratio, reach] = split_at_error(format_slowdown(*worst));
    html.add(R"(<b>{}</b> <span class="aside">{}{}</span>)", ratio, reach, verdict_mark(*worst));
    add_small(html, "aside", answer.worst_row);
  }

  html.add(R"(</td><td class="audit">)");
  if (!answer.audit.empty()) {
    html.add(R"(<span class="badge {}">{}</span>)", answer.audit_doubtful ? "doubt" : "",
             answer.audit);
    add_small(html, "aside", answer.audit_place);
  }
  html.add("</td></tr>\n");
}

} // namespace

void add_summary(Markup& html, const Table& table) {
  const std::vector<Answer> answers = answers_of(table);
  const RatioAxis axis(answers);
  html.add(R"(<div class="card"><table class="answers"><thead><tr><th>Variant</th>)"
           R"(<th class="overall">Overall</th><td class="plot"><svg aria-hidden="true">)"
           R"(<svg y="50%">)");
  axis.draw_labels(html, 4);
  html.add("</svg></svg></td><th>Worst row</th><th>Audit</th></tr></thead>\n");
  add_line_per_column(html, table, 5,
                      [&](std::size_t column) { add_answer_line(html, answers[column], axis); });
  html.add("</table></div>\n<p class=\"aside\">{} Ranges and whiskers are 95% intervals, and the "
           "scale is logarithmic. Above 1 is worse; = means the same within {:g}%, and ? "
           "unresolved.</p>\n",
           geomean_note(table), table.study.settings.precision * 100);
}

} // namespace flagcost::report::page
