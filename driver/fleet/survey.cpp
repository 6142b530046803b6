#include "fleet/survey.hpp"

#include "fleet/formats/formats.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"
#include "support/quantity.hpp"

#include <variant>

namespace flagcost::fleet {
namespace {

using inventory::Unaudited;

std::size_t sites_to_list(const SurveyRequest& request) {
  if (request.all_sites) {
    return SIZE_MAX;
  }
  if (request.summary) {
    return 0;
  }
  return request.format == "table" ? 10 : 1000;
}

std::unique_ptr<SurveyWriter> writer_for(const Survey& survey, const Print& print) {
  const std::map<std::string, decltype(&json_writer)> writers{{"table", table_writer},
                                                              {"json", json_writer},
                                                              {"sarif", sarif_writer},
                                                              {"markdown", sheet_writer},
                                                              {"html", sheet_writer}};
  return writers.at(survey.request.format)(survey, print);
}

FileRow row_of(const JudgedFile& file) {
  FileRow row{file.audit.path, file.audit.sha256, file.audit.build_id};
  row.marks.reserve(file.audit.findings.size());
  for (const audit::Finding& finding : file.audit.findings) {
    row.marks.push_back({static_cast<std::uint32_t>(finding.protected_sites),
                         static_cast<std::uint32_t>(finding.total_sites), finding.verdict,
                         finding.is_for_architecture()});
  }
  row.failures =
      static_cast<std::size_t>(std::ranges::count(file.judgements, false, &Judgement::passed));
  return row;
}

// Waivers may have needed more sites than the report is to list.
void limit_sites(JudgedFile& file, std::size_t most) {
  for (audit::Finding& finding : file.audit.findings) {
    finding.unprotected.resize(std::min(finding.unprotected.size(), most));
  }
  for (Judgement& judgement : file.judgements) {
    judgement.sites.resize(std::min(judgement.sites.size(), most));
  }
}

void add_gap(Survey& survey, const Unaudited& file) {
  Gap& gap = survey.gaps.emplace_back(file, survey.gate.excuse(file));
  gap.file.kind = gap.waiver ? Unaudited::Kind::skipped : file.kind;
}

// A report on nothing must not look like a success.
std::optional<std::string> why_nothing_was_checked(const Survey& survey) {
  if (!survey.errors().empty()) {
    return std::nullopt;
  }
  if (survey.rows.empty()) {
    return std::ranges::all_of(survey.gaps,
                               [](const Gap& gap) { return gap.is(Unaudited::Kind::debug_file); })
               ? "only debug files were found; name the programs too, or give this as --debug-dir "
                 "when you audit them"
               : fmt::format("no file could be audited; {} was skipped, as {}",
                             survey.gaps.back().file.path, survey.gaps.back().file.reason);
  }
  if (!survey.gate.is_set() && !survey.gate.policy().waivers.empty()) {
    return "the policy has only waivers; add [[require]] to it, or give --require or another "
           "--policy";
  }
  if (survey.gate.is_set() && !survey.gate.has_judged()) {
    return "no requirement of the policy applies to any of the files; check its 'paths' and 'arch'";
  }
  return std::nullopt;
}

} // namespace

Strings Survey::errors() const {
  const auto failed = filtered(gaps, [](const Gap& gap) { return gap.is(Unaudited::Kind::error); });
  return transformed(failed, [](const Gap& gap) { return gap.file.reason; });
}

std::string Survey::gate_verdict() const {
  if (gate.failures() > 0) {
    return fmt::format("The gate fails: {} of {} failed.", gate.failures(),
                       counted(gate.checks(), "check"));
  }
  return errors().empty() ? fmt::format("The gate passes: {}.", counted(gate.checks(), "check"))
                          : "The gate fails: there were errors.";
}

Ending refuse_survey(const SurveyRequest& request, const std::string& error, const Print& print) {
  Survey survey{request, utc_now(), Gate({}, "")};
  survey.gaps.push_back({{.reason = error, .kind = Unaudited::Kind::error}});
  if (request.format == "json" || request.format == "sarif") {
    writer_for(survey, print)->finish();
  }
  return {.errors = {error}};
}

Ending run_survey(const SurveyRequest& request, const Print& print) {
  inventory::Inventory inventory(request.paths, request.debug_paths);
  const std::string date = utc_now();
  Survey survey{request, date, Gate(request.policy, date.substr(0, date.find('T')))};
  if (request.closure) {
    survey.closures = add_closures(inventory);
  }
  survey.expected_files = inventory.members.size();
  const auto writer = writer_for(survey, print);

  using Result = std::variant<audit::FileAudit, Unaudited>;
  const auto audit_member = [&](std::size_t index) -> Result {
    throw_if_interrupted();
    const inventory::Member& member = inventory.members[index];
    try {
      return audit::audit_file(member, {.scope = request.scope,
                                        .max_sites = sites_to_list(request),
                                        .all_sites_of = survey.gate.needs_all_sites(member),
                                        .debug_files = &inventory.debug_files});
    } catch (const Error& error) {
      return refusal_of(member, error);
    }
  };
  // Results without sites are small, so many may wait behind a large file while the cores go on.
  const std::size_t waiting_per_thread = request.summary ? 128 : 4;
  auto member = inventory.members.begin();
  parallel_in_order(
      inventory.members.size(), audit::audit_threads(), audit_member,
      [&](Result result) {
        if (auto* audited = std::get_if<audit::FileAudit>(&result)) {
          JudgedFile file{member->name, std::move(*audited)};
          file.judgements = survey.gate.judge(*member, file.audit);
          limit_sites(file, sites_to_list(request));
          survey.rows.push_back(row_of(file));
          writer->add(std::move(file));
        } else {
          add_gap(survey, std::get<Unaudited>(result));
        }
        ++member;
      },
      waiting_per_thread);
  for (const Unaudited& file : inventory.unaudited) {
    add_gap(survey, file);
  }
  if (const auto problem = why_nothing_was_checked(survey)) {
    survey.gaps.push_back({{.reason = *problem, .kind = Unaudited::Kind::error}});
  }
  writer->finish();
  return {survey.errors(), survey.rows.empty() ? Strings() : survey.gate.warnings(),
          survey.gate.failures() > 0};
}

} // namespace flagcost::fleet
