#include "audit/policy/batch.hpp"

#include "base/support/interrupt.hpp"
#include "base/support/parallel.hpp"
#include "base/support/quantity.hpp"

#include <variant>

namespace flagcost::policy {
namespace {

using inventory::Unaudited;

std::size_t sites_to_list(const BatchRequest& request) {
  if (request.all_sites) {
    return SIZE_MAX;
  }
  if (request.summary) {
    return 0;
  }
  return request.format == "table" ? 10 : 1000;
}

FileRow row_of(const JudgedFile& file) {
  FileRow row{{file.audit.path, file.name, file.audit.sha256, file.audit.build_id}};
  row.coverage.assign(file.audit.findings.begin(), file.audit.findings.end());
  row.failures =
      static_cast<std::size_t>(std::ranges::count(file.judgements, false, &Judgement::passed));
  return row;
}

// Waivers may have needed more sites than the report is to list.
void limit_sites(JudgedFile& file, std::size_t most) {
  for (Finding& finding : file.audit.findings) {
    finding.unprotected.resize(std::min(finding.unprotected.size(), most));
  }
  for (Judgement& judgement : file.judgements) {
    judgement.sites.resize(std::min(judgement.sites.size(), most));
  }
}

void add_gap(Batch& batch, const Unaudited& file) {
  Gap& gap = batch.gaps.emplace_back(file, batch.enforcer.excuse(file));
  gap.file.kind = gap.waiver ? Unaudited::Kind::skipped : file.kind;
}

// A report on nothing must not look like a success.
std::optional<std::string> why_nothing_was_checked(const Batch& batch) {
  if (!batch.errors().empty()) {
    return std::nullopt;
  }
  if (batch.rows.empty()) {
    return std::ranges::all_of(batch.gaps,
                               [](const Gap& gap) { return gap.is(Unaudited::Kind::debug_file); })
               ? "only debug files were found; name the programs too, or give this as --debug-dir "
                 "when you audit them"
               : fmt::format("no file could be audited; {} was skipped, as {}",
                             batch.gaps.back().file.path, batch.gaps.back().file.reason);
  }
  if (!batch.enforcer.is_set() && !batch.enforcer.policy().waivers.empty()) {
    return "the policy has only waivers; add [[require]] to it, or give --require or another "
           "--policy";
  }
  if (batch.enforcer.is_set() && !batch.enforcer.has_judged()) {
    return "no requirement of the policy applies to any of the files; check its 'paths' and 'arch'";
  }
  return std::nullopt;
}

} // namespace

Strings Batch::errors() const {
  const auto failed = filtered(gaps, [](const Gap& gap) { return gap.is(Unaudited::Kind::error); });
  return transformed(failed, [](const Gap& gap) { return gap.file.reason; });
}

std::string Batch::gate_verdict() const {
  if (enforcer.failures() > 0) {
    return fmt::format("The gate fails: {} of {} failed.", enforcer.failures(),
                       counted(enforcer.checks(), "check"));
  }
  return errors().empty() ? fmt::format("The gate passes: {}.", counted(enforcer.checks(), "check"))
                          : "The gate fails: there were errors.";
}

Conclusion refuse_batch(const BatchRequest& request, const std::string& error,
                        const WriterMaker& make_writer) {
  Batch batch{request, utc_now(), Enforcer({}, "")};
  batch.gaps.push_back({{.reason = error, .kind = Unaudited::Kind::error}});
  if (request.format == "json" || request.format == "sarif") {
    make_writer(batch)->finish();
  }
  return {.errors = {error}};
}

Conclusion run_batch(const BatchRequest& request, const WriterMaker& make_writer) {
  inventory::Inventory inventory(request.paths, request.debug_paths);
  const std::string date = utc_now();
  Batch batch{request, date, Enforcer(request.policy, date.substr(0, date.find('T')))};
  if (request.closure) {
    batch.closures = add_closures(inventory);
  }
  batch.expected_files = inventory.members.size();
  const auto writer = make_writer(batch);

  using Result = std::variant<audit::FileAudit, Unaudited>;
  const auto audit_member = [&](std::size_t index) -> Result {
    throw_if_interrupted();
    const inventory::Member& member = inventory.members[index];
    try {
      return audit::audit_file(member, {.scope = request.scope,
                                        .max_sites = sites_to_list(request),
                                        .all_sites_of = batch.enforcer.needs_all_sites(member),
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
          file.judgements = batch.enforcer.judge(*member, file.audit);
          limit_sites(file, sites_to_list(request));
          batch.rows.push_back(row_of(file));
          writer->add(std::move(file));
        } else {
          add_gap(batch, std::get<Unaudited>(result));
        }
        ++member;
      },
      waiting_per_thread);
  for (const Unaudited& file : inventory.unaudited) {
    add_gap(batch, file);
  }
  if (const auto problem = why_nothing_was_checked(batch)) {
    batch.gaps.push_back({{.reason = *problem, .kind = Unaudited::Kind::error}});
  }
  writer->finish();
  return {batch.errors(), batch.rows.empty() ? Strings() : batch.enforcer.warnings(),
          batch.enforcer.failures() > 0};
}

} // namespace flagcost::policy
