#include "fleet/formats/formats.hpp"
#include "fleet/summary.hpp"

namespace flagcost::fleet {
namespace {

constexpr std::size_t few_programs = 8;

// Such as "a, b and 3 more".
std::string some_of(const Strings& paths) {
  constexpr std::size_t most = 5;
  return function_list(
      transformed(paths, [](const std::string& path) { return audit::Site{path}; }), most);
}

SheetCell cell_of(const Mark& mark) {
  static const Strings styles =
      transformed(all_names<AuditVerdict>(), [](auto& name) { return "is-" + name; });
  if (!mark.applies) {
    return {"-"};
  }
  SheetCell cell{audit::summary_of(mark.verdict, mark.protected_sites, mark.total_sites),
                 styles[static_cast<std::size_t>(mark.verdict)]};
  if (mark.verdict <= AuditVerdict::absent) {
    cell.key =
        1 - static_cast<double>(mark.protected_sites) / mark.total_sites; // the weakest first
  }
  return cell;
}

Section file_section(const Survey& survey) {
  const auto shown = filtered(spreads_of(survey.rows), [&](const Spread& spread) {
    return !survey.request.summary &&
           (spread.with_any() > 0 ||
            find_by(survey.gate.policy().requirements, audit::mitigation_names()[spread.mitigation],
                    &Requirement::mitigation));
  });
  Section section{"files",
                  "Files",
                  shown.empty() ? ""
                                : "Protected sites of all sites. Mitigations that no file has, and "
                                  "that are not required, are left out.",
                  {"File"}};
  for (const Spread& spread : shown) {
    section.columns.push_back(audit::mitigation_names()[spread.mitigation]);
  }
  append(section.columns, {"SHA-256", "Build ID"});
  for (const FileRow& row : survey.rows) {
    auto& cells = section.rows.emplace_back(1, SheetCell{row.path});
    for (const Spread& spread : shown) {
      cells.push_back(cell_of(row.marks[spread.mitigation]));
    }
    append(cells, {{row.sha256, "hash"}, {row.build_id, "hash"}});
  }
  return section;
}

Section waiver_section(const Gate& gate) {
  Section section{"waivers",
                  "Waivers",
                  "",
                  {"Place", "State", "Files", "Mitigations", "Functions", "Reason", "Expires"}};
  for (const Waiver& waiver : gate.policy().waivers) {
    const auto listed = [](const Strings& list) { return list.empty() ? "all" : join(list, ", "); };
    section.add_texts({waiver.place, std::string(name_of(gate.state_of(waiver))),
                       listed(waiver.paths), listed(waiver.mitigations), listed(waiver.functions),
                       waiver.reason, waiver.expires});
  }
  return section;
}

class SheetWriter : public SurveyWriter {
public:
  using SurveyWriter::SurveyWriter;

  void add(JudgedFile file) override {
    const std::size_t most_functions = _survey.request.all_sites ? SIZE_MAX : 10;
    for (const Alert& alert : alerts_of(file, _survey.gate)) {
      if (!alert.waiver.empty()) {
        _waived.add_texts({alert.path, alert.mitigation, alert.state, alert.waiver});
      } else if (alert.level == Level::error ||
                 (alert.level == Level::warning && !_survey.request.summary)) {
        _open.add_texts({alert.path, alert.mitigation, alert.state,
                         function_list(alert.functions, most_functions), alert.reason});
      }
    }
  }

  void finish() override {
    if (_survey.rows.empty()) {
      return;
    }
    const SurveyRequest& request = _survey.request;
    const bool is_gated = _survey.gate.is_set();
    Sheet sheet{"Audit of " + some_of(request.paths),
                origin_of(_survey.date, name_of(request.scope)),
                is_gated ? _survey.gate_verdict() : "",
                _survey.gate.failures() > 0 || !_survey.errors().empty(), _survey.errors()};
    append(sheet.warnings, _survey.gate.warnings());
    sheet.sections = glance_sections(_survey);
    _open.heading = is_gated ? "Failures" : "Partly protected";
    sheet.sections.insert(is_gated ? sheet.sections.begin() : sheet.sections.end(),
                          std::move(_open));
    sheet.sections.insert(sheet.sections.begin() + (is_gated ? 1 : 2),
                          gap_section(_survey.gaps, is_gated));
    append(sheet.sections, closure_sections(_survey));
    append(sheet.sections, {_waived, waiver_section(_survey.gate)});
    sheet.sections.push_back(file_section(_survey));
    _print(render(std::move(sheet), request.format, request.style));
  }

private:
  Section _open{"findings", "", "", {"File", "Mitigation", "Verdict", "Functions", "Reason"}};
  Section _waived{
      "waived", "Waived", "", {"File", "Mitigation", "Verdict", "Reason for the waiver"}};
};

} // namespace

std::unique_ptr<SurveyWriter> sheet_writer(const Survey& survey, const Print& print) {
  return std::make_unique<SheetWriter>(survey, print);
}

std::vector<Section> glance_sections(const Survey& survey) {
  Section counts{
      "totals",
      "Summary",
      fmt::format("How many of the {} have each verdict.", counted(survey.rows.size(), "file")),
      {"Mitigation"},
      {},
      true};
  append(counts.columns, all_names<AuditVerdict>());
  for (const Spread& spread : spreads_of(survey.rows)) {
    auto& cells =
        counts.rows.emplace_back(1, SheetCell{audit::mitigation_names()[spread.mitigation]});
    for (const std::size_t files : spread.files) {
      cells.push_back({files == 0 ? "-" : std::to_string(files), "", files});
    }
  }
  Section worst{"worst",
                "Worst files",
                "By failed checks, and then by what they lack that most of the files have.",
                {"File", "Weakness"}};
  for (const WeakFile& file :
       survey.rows.size() > 1 ? worst_files(survey.rows) : std::vector<WeakFile>()) {
    worst.add_texts(
        {file.row->path,
         join(distinct(
                  {file.row->failures > 0 ? "fails " + counted(file.row->failures, "check") : "",
                   file.lacks.empty() ? "" : "lacks " + join(file.lacks, ", ")}),
              "; ")});
  }
  return {counts, worst};
}

std::vector<Section> closure_sections(const Survey& survey) {
  Section loaded{"libraries", "Libraries", "", {"File", "Loads"}};
  // The programs that suffer, by the library and by what it does to them.
  std::map<std::string, std::map<std::string, Strings>> harmed;
  std::map<std::string_view, Strings> unmarked; // by feature
  for (const inventory::Closure& closure : survey.closures) {
    if (survey.closures.size() <= few_programs && !closure.libraries.empty()) {
      loaded.add_texts({closure.path, join(closure.libraries, ", ")});
    }
    for (const auto& [feature, is_per_process, paths] : closure.unmarked) {
      if (contains(paths, closure.path)) {
        unmarked[feature].push_back(closure.path);
        continue;
      }
      for (const std::string& library : paths) {
        harmed[library][is_per_process ? fmt::format("switches off {} for the process of", feature)
                                       : fmt::format("runs without {} in the process of", feature)]
            .push_back(closure.path);
      }
    }
  }
  Section marks{"marks", "Files without the marks for CET or BTI", "", {"File", "Effect"}};
  for (const auto& [library, effects] : harmed) {
    for (const auto& [effect, programs] : effects) {
      marks.add_texts({library, effect + " " + some_of(programs)});
    }
  }
  for (const auto& [feature, programs] : unmarked) {
    marks.add_texts({some_of(programs),
                     fmt::format("not marked for {}, whatever the libraries have", feature)});
  }
  return {loaded, marks};
}

Section gap_section(const std::vector<Gap>& gaps, bool is_gated) {
  constexpr std::size_t most_alike = 5;
  Section section{"skipped",
                  "Not audited",
                  is_gated ? "Each of these fails the gate, unless a policy waives it." : "",
                  {"File", "Reason"}};
  std::map<std::string, Strings> paths; // by reason
  for (const Gap& gap : gaps) {
    if (gap.is(inventory::Unaudited::Kind::skipped)) {
      paths[gap.file.reason + (gap.waiver ? ". Waived: " + gap.waiver->reason : "")].push_back(
          gap.file.path);
    }
  }
  for (const auto& [reason, alike] : paths) {
    const std::size_t listed = std::min(alike.size(), most_alike);
    for (std::size_t i = 0; i < listed; ++i) {
      const bool stands_for_more = i + 1 == listed && listed < alike.size();
      section.add_texts({alike[i] + (stands_for_more ? fmt::format(" and {} more, which JSON lists",
                                                                   alike.size() - listed)
                                                     : ""),
                         reason});
    }
  }
  return section;
}

} // namespace flagcost::fleet
