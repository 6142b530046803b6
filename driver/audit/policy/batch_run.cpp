#include "audit/policy/batch.hpp"
#include "audit/policy/summary.hpp"
#include "base/support/hash.hpp"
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
  row.coverage = std::vector<BriefCoverage>(file.audit.findings.begin(), file.audit.findings.end());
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
  const auto [excuse, waiver] = batch.enforcer.excuse(file);
  Gap& gap = batch.gaps.emplace_back(file, excuse, waiver);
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
    return std::string(applies_to_no_file);
  }
  return std::nullopt;
}

// Hashing a large file takes longer than checking its headers, so only a report to sign waits for
// it.
bool shows_hashes(const BatchRequest& request, const audit::Options& options) {
  return request.format == "html" || request.format == "markdown" ||
         (request.format != "table" && !options.needs_only_headers());
}

Policy requiring(const Strings& mitigations, const std::string& place) {
  return {transformed(mitigations, [&](const std::string& name) {
    return Requirement{.mitigation = name, .place = place};
  })};
}

// Takes the files through the audit, the gate and the writer.
class BatchRun {
public:
  explicit BatchRun(const BatchRequest& request) : _request(request) {}

  Conclusion run(const WriterMaker& make_writer) {
    const std::optional<Baseline> baseline = read_any_baseline();
    Policy policy = _request.policy;
    if (baseline) {
      append(policy.requirements,
             requiring(without(baseline->required, policy.required()), _request.baseline)
                 .requirements);
    }
    if (baseline || !_request.new_baseline.empty()) {
      policy.add_weaker_forms();
    }
    const Strings mitigations = policy.checks(_request.only);
    inventory::Inventory inventory(_request.paths, _request.debug_paths);
    auto closures = _request.closure ? add_closures(inventory) : std::vector<inventory::Closure>();
    if (baseline || !_request.new_baseline.empty()) {
      _ratchet.emplace(baseline, inventory, _request.paths.size() > 1);
    }
    const std::string date = utc_now();
    const std::string today = date.substr(0, date.find('T'));
    Batch batch{.request = _request,
                .date = date,
                .enforcer = Enforcer(policy, today, _ratchet ? &*_ratchet : nullptr),
                .mitigations = mitigations,
                .inputs = inventory.inputs,
                .expected_files = inventory.members.size(),
                .closures = std::move(closures)};
    if (_ratchet && !batch.enforcer.is_set()) {
      _recorder.emplace(requiring(filtered(mitigations,
                                           [](const std::string& name) {
                                             return audit::mitigation_named(name).can_be_seen();
                                           }),
                                  _request.new_baseline),
                        today, &*_ratchet);
    }
    const auto writer = make_writer(batch);
    audit_members(inventory, batch, *writer);
    for (const Unaudited& file : inventory.unaudited) {
      add_gap(batch, file);
    }
    if (const auto problem = why_nothing_was_checked(batch)) {
      batch.gaps.push_back({{.reason = *problem, .kind = Unaudited::Kind::error}});
    }
    if (_ratchet && batch.errors().empty()) {
      turn_ratchet(batch, baseline ? baseline->required : Strings());
    }
    writer->finish();
    return {batch.errors(), batch.rows.empty() ? Strings() : batch.warnings(),
            batch.enforcer.score().failures > 0};
  }

private:
  std::optional<Baseline> read_any_baseline() const {
    if (!_request.new_baseline.empty()) {
      require_room_for_baseline(_request.new_baseline);
    }
    if (_request.baseline.empty()) {
      return std::nullopt;
    }
    Baseline baseline = read_baseline(_request.baseline);
    if (baseline.scope != _request.scope) {
      fail("{} was written with --scope {}; give that too", printable(_request.baseline),
           name_of(baseline.scope));
    }
    if (_request.policy.requirements.empty() && baseline.required.empty()) {
      fail("{} holds only the exceptions to a gate; give the --policy or --require that it was "
           "written with",
           printable(_request.baseline));
    }
    return baseline;
  }

  void audit_members(const inventory::Inventory& inventory, Batch& batch, BatchWriter& writer) {
    audit::Options options{.scope = _request.scope,
                           .mitigations = batch.mitigations,
                           .max_sites = sites_to_list(_request),
                           .debug_files = &inventory.debug_files};
    options.wants_hash = shows_hashes(_request, options);
    for (inventory::Input& input : batch.inputs) {
      std::error_code absent;
      input.sha256 = options.wants_hash && fs::is_regular_file(input.path, absent) &&
                             !inventory.members.empty()
                         ? sha256_of_file(input.path)
                         : "";
    }
    using Result = std::variant<audit::FileAudit, Unaudited>;
    const auto audit_member = [&](std::size_t index) -> Result {
      throw_if_interrupted();
      const inventory::Member& member = inventory.members[index];
      try {
        return audit::audit_file(
            member, (_recorder ? *_recorder : batch.enforcer).options_for(member, options));
      } catch (const Error& error) {
        return refusal_of(member, error);
      }
    };
    // Results without sites are small, so many may wait behind a large file while the cores go on.
    const std::size_t waiting_per_thread = _request.summary && !_ratchet ? 128 : 4;
    // Unmapping a file interrupts every other thread, which costs more than reading its headers.
    const unsigned threads =
        options.needs_only_headers() && !options.wants_hash ? 1 : audit::audit_threads();
    batch.rows.reserve(inventory.members.size());
    auto member = inventory.members.begin();
    parallel_in_order(
        inventory.members.size(), threads, audit_member,
        [&](Result result) {
          if (auto* audited = std::get_if<audit::FileAudit>(&result)) {
            take({member->name, member->package, std::move(*audited)}, *member, batch, writer);
          } else {
            add_gap(batch, std::get<Unaudited>(result));
          }
          ++member;
        },
        waiting_per_thread);
  }

  void take(JudgedFile file, const inventory::Member& member, Batch& batch, BatchWriter& writer) {
    file.judgements = batch.enforcer.judge(member, file.audit);
    if (_recorder) {
      _recorder->judge(member, file.audit);
    }
    limit_sites(file, sites_to_list(_request));
    batch.rows.push_back(row_of(file));
    writer.add(std::move(file));
  }

  // A baseline is replaced only by findings that it accepts, so it can only get tighter.
  void turn_ratchet(Batch& batch, const Strings& required_before) {
    if (_request.new_baseline.empty() || batch.enforcer.score().failures > 0) {
      batch.slack = _ratchet->slack(batch.enforcer.policy().required());
      return;
    }
    Baseline next{_request.scope, _recorder ? names_of(usual_spreads(batch)) : required_before};
    if (_recorder && next.required.empty()) {
      batch.gaps.push_back({{.reason = "these files share no mitigation that a baseline could ask "
                                       "for; add --require or --policy",
                             .kind = Unaudited::Kind::error}});
      return;
    }
    for (const Gap& gap : _recorder ? batch.gaps : std::vector<Gap>()) {
      _recorder->excuse(gap.file);
    }
    next.files = _ratchet->accepted(
        [&](const std::string& key) { return !_recorder || contains(next.required, key); });
    batch.written_findings = 0;
    for (const AcceptedFile& file : next.files) {
      *batch.written_findings += file.findings.size() + (file.not_audited.empty() ? 0 : 1);
    }
    write_baseline(_request.new_baseline, std::move(next));
  }

  const BatchRequest& _request;
  std::optional<Ratchet> _ratchet;
  // Without a gate, this one asks for everything, only so that the findings reach the new baseline.
  std::optional<Enforcer> _recorder;
};

} // namespace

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
  return BatchRun(request).run(make_writer);
}

} // namespace flagcost::policy
