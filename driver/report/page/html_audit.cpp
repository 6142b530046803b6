#include "report/numbers.hpp"
#include "report/page/html_parts.hpp"
#include "report/page/wording.hpp"

#include <algorithm>

namespace flagcost::report::page {
namespace {

bool is_audited(const Section& section) {
  return std::ranges::any_of(
      section.builds, [](const BuildSummary& build) { return !build.record.coverage.empty(); });
}

// The part that shows while the list is closed, and on paper.
std::string sites_in_brief(const Coverage& coverage) {
  constexpr std::size_t most_named = 3;
  Strings functions;
  for (const auto& site : coverage.unprotected) {
    append_new(functions, {site.function});
  }
  const std::uint64_t listed = coverage.unprotected.size();
  const std::uint64_t all = std::max(
      listed, coverage.total_sites - std::min(coverage.protected_sites, coverage.total_sites));
  const bool more = functions.size() > most_named || all > listed;
  functions.resize(std::min(functions.size(), most_named));
  return fmt::format("{}{}: {}{}", counted(all, "unprotected site"),
                     all > listed ? fmt::format(" ({} listed)", listed) : "", join(functions, ", "),
                     more ? ", …" : "");
}

void add_sites(Markup& html, const Coverage& coverage) {
  html.add("<details><summary>{}</summary><ul>", sites_in_brief(coverage));
  for (const auto& site : coverage.unprotected) {
    html.add("<li><code>{}</code> at {:#x}{}: {}</li>", site.function, site.address,
             site.file.empty() ? "" : fmt::format(" ({}:{})", site.file, site.line), site.reason);
  }
  html.add("</ul></details>");
}

void add_coverage_lines(Markup& html, const std::string& title, const BuildRecord& build) {
  for (const auto& coverage : build.coverage) {
    const bool doubtful = is_doubtful(coverage.verdict);
    html.add(R"(<tr><th scope="row">{}</th><td>{}</td><td><span class="badge {}">{}</span></td>)"
             "<td>{}</td></tr>\n",
             &coverage == build.coverage.data() ? title : "", coverage.mitigation,
             doubtful ? "doubt" : "", format_coverage(coverage),
             coverage.total_sites == 0
                 ? ""
                 : fmt::format("{} of {}", coverage.protected_sites, coverage.total_sites));
    if (!coverage.unprotected.empty() || (doubtful && !coverage.note.empty())) {
      html.add(R"(<tr class="sites"><td colspan="4">{})", coverage.note);
      if (!coverage.unprotected.empty()) {
        add_sites(html, coverage);
      }
      html.add("</td></tr>\n");
    }
  }
}

} // namespace

bool has_audits(const Table& table) {
  return std::ranges::any_of(table.sections, is_audited);
}

void add_unmeasured(Markup& html, const Table& table) {
  html.add(R"(<div class="card scroll" tabindex="0"><table class="coverage"><thead><tr><td></td>)");
  for (const auto& variant : table.study.variants) {
    html.add(R"(<th scope="col">{}</th>)", variant.name);
  }
  html.add("</tr></thead><tbody>\n");
  for (const auto& section : table.sections) {
    if (!section.rows.empty()) {
      continue;
    }
    html.add(R"(<tr><th scope="row">{}</th>)", section.workload.name);
    for (const auto& build : section.builds) {
      const bool doubtful =
          build.record.status != Status::ok || (build.audit && is_doubtful(*build.audit));
      html.add(R"(<td><span class="badge {}">{}</span></td>)", doubtful ? "doubt" : "",
               format_outcome(build.record));
    }
    html.add("</tr>\n");
  }
  html.add("</tbody></table></div>\n");
}

void add_audits(Markup& html, const Table& table) {
  html.add(
      "<p class=\"aside\">Each mitigation that a variant promises, checked in the machine code "
      "of the programs that were run.</p>\n<div class=\"cards\">\n");
  for (const auto& section : table.sections) {
    if (is_audited(section)) {
      html.add(R"(<article class="card"><h3>{}</h3><div class="scroll"><table class="coverage">)"
               R"(<thead><tr><td></td><th>Mitigation</th><th>Verdict</th><th>Protected</th></tr>)"
               "</thead>",
               section.workload.name);
      add_line_per_column(html, table, 4, [&](std::size_t column) {
        add_coverage_lines(html, table.columns[column].title, section.builds[column].record);
      });
      html.add("</table></div></article>\n");
    }
  }
  html.add("</div>\n");
}

} // namespace flagcost::report::page
