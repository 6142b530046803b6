#include "audit/diff/diff.hpp"

#include "audit/diff/pairing.hpp"
#include "audit/diff/standard.hpp"
#include "base/support/hash.hpp"
#include "base/support/interrupt.hpp"
#include "base/support/parallel.hpp"

namespace flagcost::diff {
namespace {

using inventory::Member;
using inventory::Unaudited;

// A file of a release. It has no member if it was found unreadable before the audit.
struct Entry {
  std::string path;
  std::string name;
  const Member* member = nullptr;
  std::string refusal;
};

std::vector<Entry> entries_of(const Release& release) {
  auto entries = transformed(release.members, [](const Member& member) {
    return Entry{member.path, member.name, &member};
  });
  for (const Unaudited& file : release.unaudited) {
    if (file.kind == Unaudited::Kind::skipped) {
      entries.push_back({file.path, file.name, nullptr, file.reason});
    }
  }
  return entries;
}

bool has_hash(const Entry* entry, const std::string& sha256) {
  try {
    return entry && entry->member && sha256_of_file(entry->member->stored) == sha256;
  } catch (const Error&) {
    return false; // the audit will say why it cannot be read
  }
}

// A mitigation that a file may have lost. A file that is new or had no sites has no old state to
// compare with, so it is compared with the old release's files of its kind.
struct Suspect {
  Change change;
  Loss loss;
  std::string peers; // names that kind, or is empty if the loss is certain
};

// What comparing one file gave.
struct Outcome {
  std::size_t file = 0; // an index into Difference::files
  FilePair pair;
  std::optional<audit::FileAudit> old_audit;
  std::vector<Suspect> suspects;
  std::vector<Change> improvements;
  std::vector<Change> doubts;
  std::vector<Unaudited> refusals;
};

std::vector<Site> named_sites(const std::set<std::string>& functions) {
  return transformed(filtered(functions, std::not_fn(audit::is_fingerprint)),
                     [](const std::string& name) { return Site{name}; });
}

void compare_findings(const audit::FileAudit* before, const audit::FileAudit& after,
                      const Demands& demands, Outcome& outcome) {
  for (std::size_t i = 0; i < after.findings.size(); ++i) {
    const Side now{after, after.findings[i]};
    Change change{.file = outcome.file, .mitigation = now.finding.mitigation, .after = now.finding};
    if (before) {
      const Side then{*before, before->findings[i]};
      change.before = then.finding;
      const Assessment forwards = assess(then, now, demands);
      if (forwards.loss) {
        outcome.suspects.emplace_back(change, *forwards.loss);
        continue;
      }
      if (!forwards.doubt.empty()) {
        // A file without symbols gives the same doubt for several mitigations, so it is listed
        // once.
        if (now.finding.reach == Reach::checked ||
            !find_by(outcome.doubts, forwards.doubt, &Change::reason)) {
          outcome.doubts.emplace_back(change).reason = forwards.doubt;
        }
      } else if (const auto gain = assess(now, then).loss) {
        outcome.improvements.emplace_back(change).functions = named_sites(gain->functions);
      }
    }
    const bool had_nothing_to_lose = !before || change.before.verdict == AuditVerdict::no_sites ||
                                     change.before.verdict == AuditVerdict::not_applicable;
    if (had_nothing_to_lose && now.finding.unprotected_sites() > 0) {
      outcome.suspects.emplace_back(change, Loss{.is_all_new = true}, Standard::peers_of(after));
    }
  }
}

class Comparison {
public:
  Comparison(const Release& old_release, const Release& new_release, const audit::Options& options,
             const Demands& demands)
      : _old_release(old_release), _new_release(new_release), _options(options), _demands(demands),
        _olds(entries_of(old_release)), _news(entries_of(new_release)) {
    const auto partners = _olds.size() == 1 && _news.size() == 1
                              ? std::vector<std::optional<std::size_t>>{0}
                              : pair_paths(names_of(_olds), names_of(_news));
    std::vector<bool> is_kept(_olds.size());
    for (std::size_t i = 0; i < _news.size(); ++i) {
      _pairs.emplace_back(partners[i] ? &_olds[*partners[i]] : nullptr, &_news[i]);
      if (partners[i]) {
        is_kept[*partners[i]] = true;
      }
    }
    for (std::size_t i = 0; i < _olds.size(); ++i) {
      if (!is_kept[i]) {
        _pairs.emplace_back(&_olds[i], nullptr);
      }
    }
  }

  Difference run() {
    _difference.unaudited = _old_release.unaudited;
    append(_difference.unaudited, _new_release.unaudited);
    parallel_in_order(
        _pairs.size(), audit::audit_threads(), [&](std::size_t index) { return compare(index); },
        [&](Outcome outcome) { take(std::move(outcome)); });
    judge_against_release();
    parallel_in_order(
        _pairs.size(), audit::audit_threads(),
        [&](std::size_t index) { return regressions_in(index); },
        [&](const std::vector<Change>& changes) { append(_difference.regressions, changes); });
    return std::move(_difference);
  }

private:
  std::optional<audit::FileAudit> try_audit(Entry* entry, const Release& release,
                                            Outcome& outcome) const {
    if (!entry || !entry->member) {
      return std::nullopt;
    }
    try {
      return audit::audit_file(*entry->member,
                               {.scope = _options.scope,
                                .mitigations = _options.mitigations,
                                .max_sites = 0,
                                .all_sites_of = names_of(filtered(
                                    audit::mitigations(), &audit::Mitigation::any_miss_is_a_loss)),
                                .counts_by_function = true,
                                .debug_files = release.debug_files,
                                .wants_languages = _options.wants_languages});
    } catch (const Error& error) {
      entry->refusal = outcome.refusals.emplace_back(refusal_of(*entry->member, error)).reason;
      return std::nullopt;
    }
  }

  Outcome compare(std::size_t index) const {
    throw_if_interrupted();
    const auto [old_entry, new_entry] = _pairs[index];
    Outcome outcome{.file = index};
    auto before = try_audit(old_entry, _old_release, outcome);
    // The same bytes have the same protection, even if only one side has a debug file.
    const bool is_same = before && has_hash(new_entry, before->sha256);
    const auto other = is_same ? std::nullopt : try_audit(new_entry, _new_release, outcome);
    const auto identity = [](const Entry* entry, const std::optional<audit::FileAudit>& file) {
      return entry ? std::optional(Identity{entry->path, entry->name, file ? file->sha256 : "",
                                            file ? file->build_id : ""})
                   : std::nullopt;
    };
    outcome.pair = {identity(old_entry, before), identity(new_entry, is_same ? before : other)};
    if (other) {
      compare_findings(before ? &*before : nullptr, *other, _demands, outcome);
    }
    if (const auto& latest = is_same ? before : other) {
      outcome.pair.facts = *latest;
      outcome.pair.facts.findings = std::vector<Finding>();
      outcome.pair.facts.function_names = Strings();
    }
    outcome.old_audit = std::move(before);
    return outcome;
  }

  void take(Outcome outcome) {
    _difference.files.push_back(std::move(outcome.pair));
    if (outcome.old_audit) {
      _standard.add(*outcome.old_audit);
    }
    append(_difference.improvements, outcome.improvements);
    append(_difference.doubts, outcome.doubts);
    append(_difference.unaudited, outcome.refusals);
    _suspects.push_back(std::move(outcome.suspects));
  }

  // Keeps only the suspects that are losses. A new file has lost a mitigation if nearly all old
  // files had it. If only half of them had it, that is reported as unclear.
  void judge_against_release() {
    for (std::vector<Suspect>& losses : _suspects) {
      for (Suspect& suspect : std::exchange(losses, {})) {
        Change& change = suspect.change;
        const auto missed = [&](double share) {
          return _standard.missed_by(suspect.peers, change.mitigation, change.after.verdict, share);
        };
        change.is_against_release = !suspect.peers.empty();
        if (!change.is_against_release || missed(nearly_all)) {
          change.before = change.is_against_release ? Coverage{*missed(nearly_all)} : change.before;
          losses.push_back(std::move(suspect));
        } else if (const auto usual = missed(most_sites)) {
          change.before = {*usual};
          change.reason = "some of the old files lacked it too";
          _difference.doubts.push_back(change);
        }
      }
    }
  }

  // Audits the new file once more, for the sites and source lines of what it has lost.
  std::vector<Change> regressions_in(std::size_t file) const {
    throw_if_interrupted();
    // A file that cannot be audited is a regression, unless the old release had the same problem.
    if (const Entry* entry = _pairs[file].second; entry && !entry->refusal.empty()) {
      const Entry* before = _pairs[file].first;
      const bool is_as_before = before ? !before->refusal.empty()
                                       : find_by(_olds, entry->refusal, &Entry::refusal) != nullptr;
      return is_as_before ? std::vector<Change>()
                          : std::vector{Change{.file = file, .reason = entry->refusal}};
    }
    const std::vector<Suspect>& losses = _suspects[file];
    if (losses.empty()) {
      return {};
    }
    const audit::FileAudit detailed =
        audit::audit_file(*_pairs[file].second->member,
                          {.scope = _options.scope,
                           .mitigations = transformed(
                               losses, [](const Suspect& one) { return one.change.mitigation; }),
                           .max_sites = SIZE_MAX,
                           .counts_by_function = true,
                           .debug_files = _new_release.debug_files});
    return transformed(losses, [&](const Suspect& loss) {
      return with_functions(
          loss, *find_by(detailed.findings, loss.change.mitigation, &Finding::mitigation));
    });
  }

  static Change with_functions(Suspect suspect, const Finding& finding) {
    Change& change = suspect.change;
    const bool takes_all =
        !suspect.peers.empty() || (suspect.loss.functions.empty() && suspect.loss.is_all_new);
    for (const Site& site : audit::one_per_function(finding.unprotected)) {
      const bool is_lost = suspect.loss.functions.erase(site.lasting_name) > 0 || takes_all ||
                           (suspect.loss.is_all_new && site.is_nameless);
      if (change.reason.empty() || (is_lost && change.functions.empty())) {
        change.reason = site.reason;
      }
      if (is_lost && !site.function.empty()) {
        change.functions.push_back(site);
      }
    }
    append(change.functions, named_sites(suspect.loss.functions));
    change.cause = finding.cause;
    if (finding.reach == Reach::needs_decoder) {
      change.reason = finding.note;
    } else if (change.reason.empty()) {
      change.sites_vanished = true;
      change.reason = "its protected sites are gone, and the code that had them is not";
    }
    return std::move(change);
  }

  const Release& _old_release;
  const Release& _new_release;
  const audit::Options& _options;
  const Demands& _demands;
  std::vector<Entry> _olds;
  std::vector<Entry> _news;
  std::vector<std::pair<Entry*, Entry*>> _pairs; // old and new; either may be null
  std::vector<std::vector<Suspect>> _suspects;   // for each pair
  Standard _standard;
  Difference _difference;
};

} // namespace

Difference compare_releases(const Release& old_release, const Release& new_release,
                            const audit::Options& options, const Demands& demands) {
  return Comparison(old_release, new_release, options, demands).run();
}

} // namespace flagcost::diff
