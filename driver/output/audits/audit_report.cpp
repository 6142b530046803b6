#include "audit/policy/summary.hpp"
#include "base/support/installation.hpp"
#include "output/audits/caveats.hpp"
#include "output/audits/formats.hpp"
#include "output/audits/gate_sections.hpp"

namespace flagcost::output {
namespace {

constexpr std::size_t few_programs = 8;

// Such as "a, b and 3 more".
std::string some_paths(const Strings& paths) {
  constexpr std::size_t most = 5;
  return function_list(transformed(paths, [](const std::string& path) { return Site{path}; }),
                       most);
}

GridCell cell_of(const Coverage& coverage) {
  static const Strings styles =
      transformed(all_names<AuditVerdict>(), [](auto& name) { return "is-" + name; });
  if (!coverage.is_for_architecture()) {
    return {"-"};
  }
  GridCell cell{.text = coverage.summary(),
                .style = styles[static_cast<std::size_t>(coverage.verdict)]};
  if (coverage.verdict <= AuditVerdict::absent) {
    cell.key = 1 - coverage.protected_share(); // the weakest first
  }
  return cell;
}

Section file_section(const Batch& batch) {
  const auto shown = filtered(spreads_of(batch), [&](const Spread& spread) {
    return !batch.request.summary &&
           (spread.with_any() > 0 ||
            find_by(batch.enforcer.policy().requirements, spread.name, &Requirement::mitigation));
  });
  Grid grid = grid_of_prose({"File"});
  for (const Spread& spread : shown) {
    grid.columns.push_back({spread.name});
  }
  append(grid.columns, {{"SHA-256"}, {"Build ID"}});
  for (const FileRow& row : batch.rows) {
    std::vector<GridCell> cells{{row.path}};
    for (const Spread& spread : shown) {
      cells.push_back(cell_of(row.coverage[spread.mitigation].whole()));
    }
    append(cells, {{.text = row.sha256, .style = "hash"}, {.text = row.build_id, .style = "hash"}});
    grid.add(std::move(cells));
  }
  return {"files", "Files",
          with_remark(shown.empty() ? ""
                                    : "Protected sites of all sites. Mitigations that no file has, "
                                      "and that are not required, are left out.",
                      std::move(grid))};
}

// For Markdown and the page.
class DocumentWriter : public BatchWriter {
public:
  using BatchWriter::BatchWriter;

  void add(JudgedFile file) override {
    _caveats.add(file);
    for (const Alert& alert : alerts_of(file, _batch.enforcer)) {
      if (!alert.excuse.empty()) {
        _excused.add(alert);
      } else if (alert.level == Level::error ||
                 (alert.level == Level::warning && !_batch.request.summary)) {
        _open.add(alert);
      }
    }
  }

  void finish() override {
    if (_batch.rows.empty()) {
      return;
    }
    const BatchRequest& request = _batch.request;
    const bool is_gated = _batch.enforcer.is_set();
    Strings warnings = _batch.errors();
    append(warnings, _batch.warnings());
    std::vector<Section> sections{section_of_warnings(warnings), input_section(_batch),
                                  requirement_section(_batch.enforcer)};
    const Section gaps = gap_section(_batch.gaps, is_gated);
    const Section open{
        "findings", is_gated ? "Failures" : "Partly protected", {_open.grid("Cause and remedy")}};
    append(sections, is_gated ? std::vector{open, gaps} : std::vector<Section>());
    append(sections, {{"waived", "Excused", {_excused.grid("Why it passes")}},
                      waiver_section(_batch.enforcer),
                      _caveats.section(_batch)});
    append(sections, glance_sections(_batch));
    append(sections, is_gated ? std::vector<Section>() : std::vector{gaps, open});
    append(sections, closure_sections(_batch));
    sections.push_back(file_section(_batch));
    const bool has_failed = _batch.enforcer.score().failures > 0 || !_batch.errors().empty();
    _print(render({"Audit of " + some_paths(request.paths),
                   byline_of(_batch.date, request.scope),
                   {Paragraph{_batch.gate_verdict(), has_failed ? Tone::bad : Tone::good}},
                   {conclusion_of(_batch)},
                   std::move(sections),
                   true,
                   "dense"},
                  from_name<Medium>(request.format)));
  }

private:
  AlertGroups _open{SIZE_MAX, _batch.request.all_sites ? SIZE_MAX : 10};
  AlertGroups _excused{SIZE_MAX, 0};
  Caveats _caveats;
};

} // namespace

std::unique_ptr<BatchWriter> audit_writer(const Batch& batch, const Print& print) {
  const std::map<std::string, decltype(&json_writer)> others{
      {"table", terminal_writer}, {"json", json_writer}, {"sarif", sarif_writer}};
  const auto other = others.find(batch.request.format);
  return other == others.end() ? std::make_unique<DocumentWriter>(batch, print)
                               : other->second(batch, print);
}

std::string byline_of(std::string_view date, audit::Scope scope) {
  return fmt::format("flagcost {}, {}, scope {}", program_version(), date, name_of(scope));
}

List conclusion_of(const Batch& batch) {
  using enum AuditVerdict;
  const bool is_single = batch.rows.size() == 1;
  std::map<AuditVerdict, Strings> names;
  const Strings required = batch.enforcer.policy().required();
  for (const Spread& spread : spreads_of(batch)) {
    const std::string& name = spread.name;
    if (!required.empty() && !contains(required, name)) {
      continue;
    }
    const std::size_t with_sites =
        spread.with_any() + spread.with(absent) + spread.with(unverifiable);
    if (spread.with_any() > 0 && spread.with(full) < with_sites) {
      const std::string counts =
          is_single ? batch.rows.front().coverage[spread.mitigation].whole().counts()
                    : fmt::format("full in {} of {}", spread.with(full), with_sites);
      names[partial].push_back(counts.empty() ? name : fmt::format("{} ({})", name, counts));
    } else if (spread.with_any() > 0) {
      names[full].push_back(name);
    } else if (with_sites > 0) {
      names[spread.with(absent) > 0 ? absent : unverifiable].push_back(name);
    }
  }
  Strings sentences;
  for (const auto& [verdict, lead] :
       {std::pair{full, is_single ? "Fully in the code" : "Fully in every file that needs it"},
        {partial, "Only in part"},
        {absent, "Not found"},
        {unverifiable, "Not verifiable"}}) {
    if (!names[verdict].empty()) {
      sentences.push_back(fmt::format("{}: {}.", lead, join(names[verdict], ", ")));
    }
  }
  if (!batch.gaps.empty()) {
    sentences.push_back(fmt::format("That leaves out {} that could not be audited.",
                                    counted(batch.gaps.size(), "file")));
  }
  return {sentences};
}

std::vector<Section> glance_sections(const Batch& batch) {
  Grid counts{.columns = {{"mitigation"}}, .is_sortable = true};
  for (const std::string& verdict : all_names<AuditVerdict>()) {
    counts.columns.push_back({verdict, Content::numbers});
  }
  for (const Spread& spread : spreads_of(batch)) {
    if (spread.with(AuditVerdict::not_applicable) == batch.rows.size()) {
      continue;
    }
    std::vector<GridCell> cells{{spread.name}};
    for (const std::size_t files : spread.files) {
      cells.push_back({.text = files == 0 ? "-" : std::to_string(files), .key = files});
    }
    counts.add(cells);
  }
  Grid worst = grid_of_prose({"File", "Weakness"});
  for (const WeakFile& file :
       batch.rows.size() > 1 ? worst_files(batch) : std::vector<WeakFile>()) {
    worst.add_texts(
        {file.row->path,
         join(distinct(
                  {file.row->failures > 0 ? "fails " + counted(file.row->failures, "check") : "",
                   file.lacks.empty() ? "" : "lacks " + join(file.lacks, ", ")}),
              "; ")});
  }
  return {{"totals", "Summary",
           with_remark(fmt::format("How many of the {} have each verdict.",
                                   counted(batch.rows.size(), "file")),
                       counts)},
          {"worst", "Worst files",
           with_remark("By failed checks, and then by what they lack that most of the files have.",
                       worst)}};
}

std::vector<Section> closure_sections(const Batch& batch) {
  Grid loaded = grid_of_prose({"File", "Loads"});
  // The programs that suffer, by the library and by what it does to them.
  std::map<std::string, std::map<std::string, Strings>> harmed;
  std::map<std::string_view, Strings> unmarked; // by feature
  for (const inventory::Closure& closure : batch.closures) {
    if (batch.closures.size() <= few_programs && !closure.libraries.empty()) {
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
  Grid marks = grid_of_prose({"File", "Effect"});
  for (const auto& [library, effects] : harmed) {
    for (const auto& [effect, programs] : effects) {
      marks.add_texts({library, effect + " " + some_paths(programs)});
    }
  }
  for (const auto& [feature, programs] : unmarked) {
    marks.add_texts({some_paths(programs),
                     fmt::format("not marked for {}, whatever the libraries have", feature)});
  }
  return {{"libraries", "Libraries", {loaded}},
          {"marks", "Files without the marks for CET or BTI", {marks}}};
}

Section gap_section(const std::vector<Gap>& gaps, bool is_gated) {
  constexpr std::size_t most_alike = 5;
  Grid grid = grid_of_prose({"File", "Reason"});
  std::map<std::string, Strings> paths; // by reason
  for (const Gap& gap : gaps) {
    if (gap.is(inventory::Unaudited::Kind::skipped)) {
      const std::string excuse =
          gap.waiver ? ". Waived: " + gap.waiver->reason : ". In the baseline";
      paths[gap.file.reason + (gap.excuse == Excuse::none ? "" : excuse)].push_back(gap.file.path);
    }
  }
  for (const auto& [reason, alike] : paths) {
    const std::size_t listed = std::min(alike.size(), most_alike);
    for (std::size_t i = 0; i < listed; ++i) {
      const bool stands_for_more = i + 1 == listed && listed < alike.size();
      grid.add_texts({alike[i] + (stands_for_more ? fmt::format(" and {} more, which JSON lists",
                                                                alike.size() - listed)
                                                  : ""),
                      reason});
    }
  }
  return {"skipped", "Not audited",
          with_remark(is_gated ? "Each of these fails the gate, unless it is excused." : "", grid)};
}

} // namespace flagcost::output
