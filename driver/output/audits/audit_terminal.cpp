#include "output/audits/caveats.hpp"
#include "output/audits/file_tables.hpp"
#include "output/audits/formats.hpp"
#include "output/audits/gate_sections.hpp"

namespace flagcost::output {
namespace {

constexpr std::size_t most_side_by_side = 8;

std::string marked(const std::string& text, bool passed, Excuse excuse,
                   const TerminalStyle& style) {
  const std::string mark =
      passed ? style.paint("pass", excuse == Excuse::none ? Tone::good : Tone::doubt)
             : style.paint("FAIL", Tone::bad);
  return mark + hanging("      ", text, style.width).substr(4);
}

std::string gate_line(const JudgedFile& file, const Judgement& judgement,
                      const TerminalStyle& style) {
  const Finding& finding = file.audit.findings[judgement.finding];
  std::string text = fmt::format("{} in {}: {}", judgement.requirement->demand(), file.audit.path,
                                 judgement.coverage.summary());
  text += judgement.coverage.verdict == AuditVerdict::unverifiable ? " (" + finding.note + ")" : "";
  text += judgement.remark().empty() ? "" : "; " + judgement.remark();
  return marked(text, judgement.passed, judgement.excuse, style);
}

// Shows one file in detail, and a few side by side. Of more, it gives a summary and the failures by
// package and cause.
class TerminalWriter : public BatchWriter {
public:
  using BatchWriter::BatchWriter;

  void add(JudgedFile file) override {
    _caveats.add(file);
    const std::string sites = !_is_summary || _batch.request.all_sites ? site_lists(file) : "";
    if (_is_summary) {
      for (const Alert& alert : alerts_of(file, _batch.enforcer)) {
        if (alert.level == Level::error && alert.excuse.empty()) {
          _failures.add(alert);
        }
      }
      _print(sites.empty() ? "" : sites.substr(1) + "\n");
      return;
    }
    for (const Judgement& judgement : file.judgements) {
      _checks += gate_line(file, judgement, _style);
    }
    _sites += sites;
    _files.push_back(std::move(file.audit));
  }

  void finish() override {
    const BatchRequest& request = _batch.request;
    if (_batch.rows.empty()) {
      return;
    }
    Document document{.title = fmt::format("{}, scope {}", counted(_batch.rows.size(), "file"),
                                           name_of(request.scope))};
    const bool is_gated = _batch.enforcer.is_set();
    if (_is_summary && is_gated) {
      document.sections = {requirement_section(_batch.enforcer),
                           {"findings", "Failures", {_failures.grid("Cause and remedy")}},
                           _caveats.section(_batch)};
    } else if (_is_summary) {
      document.sections = glance_sections(_batch);
    } else {
      document = _files.size() == 1 ? in_detail(_files.front(), request.scope)
                                    : side_by_side(_files, request.scope);
      document.sections.push_back(
          {.blocks = {Rendered{_sites.substr(_sites.empty() ? 0 : 1)},
                      Paragraph{request.closure ? "" : _caveats.on_libraries()}}});
    }
    append(document.sections, closure_sections(_batch));
    document.sections.push_back(gap_section(_batch.gaps, is_gated));
    for (const Gap& gap : is_gated && !_is_summary ? _batch.gaps : std::vector<Gap>()) {
      if (gap.is(inventory::Unaudited::Kind::skipped) && gap.excuse == Excuse::none) {
        _checks += marked(gap.file.path + ": not audited", false, gap.excuse, _style);
      }
    }
    if (is_gated) {
      document.verdict = {Rendered{_checks + hanging("", _batch.gate_verdict(), _style.width)}};
    } else {
      document.conclusion = {conclusion_of(_batch), Paragraph{_batch.gate_verdict()}};
    }
    _print(render(std::move(document), Medium::terminal, _style));
  }

private:
  // Sites are listed for failed checks, and in a report on one file for what is partial. With
  // --all-sites they are listed for all that is required, or for everything if nothing is.
  std::string site_lists(const JudgedFile& file) const {
    const bool all_sites = _batch.request.all_sites;
    const bool is_single = _batch.expected_files == 1;
    std::string text;
    for (std::size_t i = 0; i < file.audit.findings.size(); ++i) {
      const Finding& finding = file.audit.findings[i];
      const auto own =
          filtered(file.judgements, [&](const Judgement& one) { return one.finding == i; });
      const Judgement* failed = find_by(own, false, &Judgement::passed);
      const bool is_of_interest = all_sites || (finding.verdict == AuditVerdict::partial &&
                                                (is_single || (!_is_summary && !own.empty())));
      const auto& sites = failed ? failed->sites : finding.unprotected;
      if (!sites.empty() &&
          (failed || (is_of_interest && (!own.empty() || !_batch.enforcer.is_set())))) {
        text += "\n" + _style.heading("Without " + finding.mitigation +
                                      (is_single ? "" : " in " + printable(file.audit.path)));
        text += site_list(sites, failed ? failed->failing_sites : finding.unprotected_sites(),
                          _style.width);
        text += finding.cause.empty()
                    ? ""
                    : hanging("  ", "Likely cause: " + finding.cause + ".", _style.width);
      }
    }
    return text;
  }

  const TerminalStyle& _style = _batch.request.style;
  bool _is_summary = _batch.request.summary || _batch.expected_files > most_side_by_side;
  AlertGroups _failures{5, 3};
  Caveats _caveats;
  std::vector<audit::FileAudit> _files;
  std::string _sites;
  std::string _checks;
};

} // namespace

std::unique_ptr<BatchWriter> terminal_writer(const Batch& batch, const Print& print) {
  return std::make_unique<TerminalWriter>(batch, print);
}

} // namespace flagcost::output
