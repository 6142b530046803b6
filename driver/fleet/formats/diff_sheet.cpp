#include "fleet/formats/formats.hpp"

namespace flagcost::fleet {
namespace {

Section change_section(std::string_view id, std::string heading,
                       const std::vector<diff::Change>& changes, const DiffReport& report) {
  Section section{id, std::move(heading), "", {"File", "Change", "Functions", "Reason"}};
  for (const Alert& alert : report.alerts_of(changes)) {
    section.add_texts({alert.name, join(distinct({alert.mitigation, alert.state}), ": "),
                       function_list(alert.functions, report.request.all_functions ? SIZE_MAX : 10),
                       alert.reason});
  }
  return section;
}

Section name_section(std::string_view id, std::string heading, const Strings& names) {
  Section section{id, std::move(heading), "", {"File"}};
  for (const std::string& name : names) {
    section.add_texts({name});
  }
  return section;
}

Section identity_section(const diff::Difference& difference) {
  Section section{
      "files",
      "Files",
      "",
      {"File", "Old name", "New SHA-256", "New build ID", "Old SHA-256", "Old build ID"}};
  for (const diff::FilePair& file : difference.files) {
    const diff::Identity before = file.before.value_or(diff::Identity());
    const diff::Identity after = file.after.value_or(diff::Identity());
    section.rows.push_back({{file.latest().name},
                            {before.name == file.latest().name ? "" : before.name},
                            {after.sha256, "hash"},
                            {after.build_id, "hash"},
                            {before.sha256, "hash"},
                            {before.build_id, "hash"}});
  }
  return section;
}

std::string verdict_of(const DiffReport& report) {
  const diff::Difference& difference = report.difference;
  const auto paired = filtered(
      difference.files, [](const diff::FilePair& file) { return file.before && file.after; });
  const auto same = std::ranges::count_if(paired, [](const diff::FilePair& file) {
    return file.before->sha256 == file.after->sha256 && !file.after->sha256.empty();
  });
  return fmt::format(
      "{}, {}. {} in both releases ({} unchanged), {} added, {} removed{}.",
      difference.regressions.empty() ? "No regression"
                                     : counted(difference.regressions.size(), "regression"),
      counted(difference.improvements.size(), "improvement"), counted(paired.size(), "file"), same,
      report.added().size(), report.removed().size(),
      report.errors.empty() ? "" : "; errors leave the comparison incomplete");
}

} // namespace

Sheet sheet_of(const DiffReport& report) {
  const DiffRequest& request = report.request;
  const diff::Difference& difference = report.difference;
  Sheet sheet{fmt::format("{} → {}", request.old_path, request.new_path),
              origin_of(report.date, name_of(request.scope)), verdict_of(report),
              !difference.regressions.empty() || !report.errors.empty(), report.errors};
  sheet.sections.push_back(
      change_section("regressions", "Regressions", difference.regressions, report));
  sheet.sections.push_back(change_section("unclear", "Unclear", difference.doubts, report));
  sheet.sections.push_back(
      change_section("improvements", "Improvements", difference.improvements, report));
  sheet.sections.push_back(name_section("added", "Added", report.added()));
  sheet.sections.push_back(name_section("removed", "Removed", report.removed()));
  sheet.sections.push_back(gap_section(
      transformed(difference.unaudited, [](const auto& file) { return Gap{file}; }), false));
  if (request.format != "table") {
    sheet.sections.push_back(identity_section(difference));
  }
  return sheet;
}

} // namespace flagcost::fleet
