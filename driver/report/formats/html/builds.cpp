#include "report/formats/html/sections.hpp"
#include "report/libraries.hpp"
#include "support/quantity.hpp"

// The sections on the builds: their sizes and times, and what the audit found.
namespace flagcost::report {
namespace {

// A size or time of zero is not known.
void add_cost_line(Markup& html, const Table& table, const Section& section, std::size_t column) {
  const BuildSummary& build = section.builds[column];
  const BuildSummary& baseline = section.builds[table.baseline_of(column)];
  const auto add_size = [&](double kib, double baseline_kib) {
    const bool compared = &build != &baseline && kib > 0 && baseline_kib > 0;
    html.add(R"(<td>{}</td><td class="aside">{}</td>)", kib > 0 ? format_size(kib) : "–",
             compared ? format_growth(kib / baseline_kib) : "");
  };
  html.add(R"(<tr><th scope="row">{}</th>)", table.columns[column].title);
  add_size(static_cast<double>(build.record.code_bytes) / 1024,
           static_cast<double>(baseline.record.code_bytes) / 1024);
  add_size(static_cast<double>(build.peak_kib), static_cast<double>(baseline.peak_kib));
  const double seconds = build.record.build_seconds;
  html.add("<td>{}</td></tr>\n", seconds > 0 ? fmt::format("{:.2f} s", seconds) : "–");
}

// Sums up the unprotected sites in one line, which shows while their list is closed, and on paper.
std::string sites_in_brief(const Coverage& coverage) {
  constexpr std::size_t most_named = 3;
  Strings functions;
  append_new(functions, transformed(coverage.unprotected, &UnprotectedSite::function));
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

void add_coverage_lines(Markup& html, const std::string& title,
                        const std::vector<Coverage>& coverages) {
  for (const auto& coverage : coverages) {
    const bool unproven = is_unproven(coverage.verdict);
    html.add(R"(<tr><th scope="row">{}</th><td>{}</td><td><span class="badge {}">{}</span></td>)"
             "<td>{}</td></tr>\n",
             &coverage == coverages.data() ? title : "", coverage.mitigation,
             unproven ? "doubt" : "", format_coverage(coverage),
             coverage.total_sites == 0
                 ? ""
                 : fmt::format("{} of {}", coverage.protected_sites, coverage.total_sites));
    if (!coverage.unprotected.empty() || (unproven && !coverage.note.empty())) {
      html.add(R"(<tr class="sites"><td colspan="4">{})", coverage.note);
      if (!coverage.unprotected.empty()) {
        add_sites(html, coverage);
      }
      html.add("</td></tr>\n");
    }
  }
}

} // namespace

bool has_build_costs(const Section& section) {
  return std::ranges::any_of(section.builds, [](const BuildSummary& build) {
    return build.record.code_bytes > 0 || build.peak_kib > 0 || build.record.build_seconds > 0;
  });
}

bool has_audits(const Section& section) {
  return std::ranges::any_of(section.builds,
                             [](const auto& build) { return build.audit.has_value(); });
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
    for (std::size_t column = 0; column < section.builds.size(); ++column) {
      html.add(R"(<td><span class="badge {}">{}</span></td>)",
               is_bad_outcome(section.builds[column]) ? "doubt" : "",
               format_outcome_and_size(table, section, column));
    }
    html.add("</tr>\n");
  }
  html.add("</tbody></table></div>\n");
}

void add_build_costs(Markup& html, const Table& table) {
  html.add("<p class=\"aside\">These have no intervals. Peak memory is the most that any run took. "
           "Build time is the CPU time of one build; variants may share compilations, so it is no "
           "measure of a flag's cost.</p>\n<div class=\"cards\">\n");
  for (const auto& section : table.sections) {
    if (has_build_costs(section)) {
      html.add(R"(<article class="card"><h3>{}</h3><div class="scroll"><table class="costs">)"
               R"(<thead><tr><td></td><th>Code</th><td></td><th>Peak memory</th><td></td>)"
               R"(<th>Build</th></tr></thead>)",
               section.workload.name);
      add_line_per_column(html, table, 6,
                          [&](std::size_t column) { add_cost_line(html, table, section, column); });
      html.add("</table></div></article>\n");
    }
  }
  html.add("</div>\n");
}

void add_audits(Markup& html, const Table& table) {
  html.add(
      "<p class=\"aside\">Each mitigation that a variant promises, checked in the machine code "
      "of the programs that were run.</p>\n<div class=\"cards\">\n");
  for (const auto& section : table.sections) {
    if (has_audits(section)) {
      html.add(R"(<article class="card"><h3>{}</h3><div class="scroll"><table class="coverage">)"
               R"(<thead><tr><td></td><th>Mitigation</th><th>Verdict</th><th>Protected</th></tr>)"
               "</thead>",
               section.workload.name);
      add_line_per_column(html, table, 4, [&](std::size_t column) {
        const std::string& title = table.columns[column].title;
        const BuildRecord& build = section.builds[column].record;
        add_coverage_lines(html, title, coverage_of_program(build));
        for (const auto& library : build.rebuilt_libraries) {
          add_coverage_lines(html, title + ": " + library.recipe.workload.name, library.coverage);
        }
      });
      html.add("</table></div></article>\n");
    }
  }
  html.add("</div>\n");
}

} // namespace flagcost::report
