#include "output/audits/formats.hpp"

namespace flagcost::output {
namespace {

Grid change_grid(const std::vector<diff::Change>& changes, const DiffReport& report) {
  Grid grid = grid_of_prose({"File", "Change", "Functions", "Reason"});
  for (const Alert& alert : report.alerts_of(changes)) {
    grid.add_texts({alert.name, join(distinct({alert.mitigation, alert.state}), ": "),
                    function_list(alert.functions, report.request.all_functions ? SIZE_MAX : 10),
                    alert.reason});
  }
  return grid;
}

Grid identity_grid(const diff::Difference& difference) {
  Grid grid = grid_of_prose(
      {"File", "Old name", "New SHA-256", "New build ID", "Old SHA-256", "Old build ID"});
  for (const diff::FilePair& file : difference.files) {
    const diff::Identity before = file.before.value_or(diff::Identity());
    const diff::Identity after = file.after.value_or(diff::Identity());
    std::vector<GridCell> cells{{file.latest().name},
                                {before.name == file.latest().name ? "" : before.name}};
    for (const std::string& hash : {after.sha256, after.build_id, before.sha256, before.build_id}) {
      cells.push_back({.text = hash, .style = "hash"});
    }
    grid.add(cells);
  }
  return grid;
}

std::string verdict_of(const DiffReport& report) {
  const diff::Difference& difference = report.difference;
  const auto paired = filtered(
      difference.files, [](const diff::FilePair& file) { return file.before && file.after; });
  const auto same = std::ranges::count_if(paired, [](const diff::FilePair& file) {
    return file.before->sha256 == file.after->sha256 && !file.after->sha256.empty();
  });
  return fmt::format(
      "{}{}{}, {}. {} in both releases ({} unchanged), {} added, {} removed{}.",
      difference.regressions.empty() ? "No regression"
                                     : counted(difference.regressions.size(), "regression"),
      report.request.is_strict && !difference.doubts.empty()
          ? ", but --strict fails " + counted(difference.doubts.size(), "unclear change")
          : "",
      report.excused.empty() ? "" : fmt::format(", {} excused", report.excused.size()),
      counted(difference.improvements.size(), "improvement"), counted(paired.size(), "file"), same,
      report.added().size(), report.removed().size(),
      report.errors.empty() ? "" : "; errors leave the comparison incomplete");
}

Document document_of(const DiffReport& report, Medium medium) {
  const diff::Difference& difference = report.difference;
  const bool is_terminal = medium == Medium::terminal; // its errors go to standard error
  const Paragraph verdict{verdict_of(report),
                          !report.fails() && report.errors.empty() ? Tone::good : Tone::bad};
  return {fmt::format("{} → {}", report.request.old_path, report.request.new_path),
          is_terminal ? "" : byline_of(report.date, report.request.scope),
          {verdict},
          {},
          {section_of_warnings(is_terminal ? Strings() : report.errors),
           {"regressions", "Regressions", {change_grid(difference.regressions, report)}},
           {"unclear", "Unclear", {change_grid(difference.doubts, report)}},
           {"excused", "Excused", {change_grid(report.excused, report)}},
           {"improvements", "Improvements", {change_grid(difference.improvements, report)}},
           {"added", "Added", {List{report.added()}}},
           {"removed", "Removed", {List{report.removed()}}},
           gap_section(report.gaps(), false),
           is_terminal ? Section() : Section{"files", "Files", {identity_grid(difference)}}},
          true,
          "dense"};
}

} // namespace

void write_diff(const DiffReport& report, const Print& print) {
  const DiffRequest& request = report.request;
  if (request.format == "json") {
    print(diff_to_json(report));
  } else if (request.format == "sarif") {
    write_sarif(report, print);
  } else if (report.errors.empty() || !report.difference.files.empty()) {
    const auto medium = from_name<Medium>(request.format);
    print(render(document_of(report, medium), medium, request.style));
  }
}

} // namespace flagcost::output
