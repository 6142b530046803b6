#include "output/audits/common_json.hpp"
#include "output/audits/formats.hpp"

namespace flagcost::output {
namespace {

Json json_of(const std::vector<diff::Change>& changes, const DiffReport& report) {
  Json list = Json::array();
  for (const diff::Change& change : changes) {
    const diff::FilePair& file = report.difference.files[change.file];
    Json sites = Json::array();
    for (const Site& site : change.functions) {
      if (!site.file.empty()) {
        sites.push_back({{"function", site.function}, {"file", site.file}, {"line", site.line}});
      }
    }
    list.push_back({{"path", file.latest().name},
                    {"mitigation", text_or_null(change.mitigation)},
                    {"old", name_of(change.before.verdict)},
                    {"new", name_of(change.after.verdict)},
                    {"functions", transformed(change.functions, &Site::function)},
                    {"reason", alert_of(change, report.difference, report.request.flags).reason},
                    {"old_path", text_or_null(file.before ? file.before->name : "")},
                    {"old_sites", json_of_counts(change.before)},
                    {"new_sites", json_of_counts(change.after)},
                    {"sources", sites}});
  }
  return list;
}

Json json_of(const std::optional<diff::Identity>& file) {
  return file ? Json{{"path", file->path},
                     {"sha256", text_or_null(file->sha256)},
                     {"build_id", text_or_null(file->build_id)}}
              : Json();
}

} // namespace

std::string diff_to_json(const DiffReport& report) {
  const diff::Difference& difference = report.difference;
  Json json = json_header(report.date, report.request.scope);
  json["regressions"] = json_of(difference.regressions, report);
  json["unclear"] = json_of(difference.doubts, report);
  json["improvements"] = json_of(difference.improvements, report);
  json["excused"] = json_of(report.excused, report);
  json["passed"] = !report.fails() && report.errors.empty();
  json["added"] = report.added();
  json["removed"] = report.removed();
  json["files"] = transformed(difference.files, [](const diff::FilePair& file) {
    return Json{
        {"path", file.latest().name}, {"old", json_of(file.before)}, {"new", json_of(file.after)}};
  });
  json["errors"] = report.errors;
  json["skipped"] = json_of_skipped(report.gaps());
  return dumped(json, 2) + "\n";
}

} // namespace flagcost::output
