#pragma once

#include "audit/diff/diff.hpp"
#include "audit/policy/policy.hpp"
#include "audit/policy/ratchet.hpp"

#include <set>

namespace flagcost::policy {

// `full`, `no-sites` and `not-applicable` always pass, and so does a requirement of 0%.
// `unverifiable` does not. Otherwise the counts decide.
bool meets(const Coverage& coverage, const Requirement& requirement);

// Why a check passes although the file does not meet it.
enum class Excuse : std::uint8_t { none, waived, baseline, unverifiable, not_asked };

constexpr auto enum_names(Excuse /*type*/) {
  return std::array{"none", "waived", "baseline", "unverifiable", "not-asked"};
}

// One requirement, applied to one file.
struct Judgement {
  const Requirement* requirement = nullptr;
  std::size_t finding = 0; // an index into the file's findings
  bool passed = false;
  Coverage coverage; // of the languages that are asked for
  Excuse excuse = Excuse::none;
  std::vector<const Waiver*> waivers; // those that excuse some of it
  std::vector<Site> sites;            // the first of the unprotected ones that fail it
  std::uint64_t failing_sites = 0;
  std::string in_baseline; // what that has of it, such as "partial 7/9"

  // Such as "waived: Reads no input", or no text.
  std::string remark() const;
};

// How many checks have ended in each way.
struct Score {
  std::size_t checks = 0;
  std::size_t failures = 0;
  std::map<Excuse, std::size_t> excused;

  std::size_t with(Excuse excuse) const {
    return excused.contains(excuse) ? excused.at(excuse) : 0;
  }
  void add(bool passed, Excuse excuse);
  Score& operator+=(const Score& other);
};

enum class WaiverState : std::uint8_t { used, unused, expired };

constexpr auto enum_names(WaiverState /*type*/) {
  return std::array{"used", "unused", "expired"};
}

constexpr std::string_view applies_to_no_file =
    "no requirement of the policy applies to any of the files; check its 'paths', 'arch' and "
    "'languages'";

// Applies a policy to files, and keeps count.
class Enforcer {
public:
  // `today` is like 2027-03-01.
  Enforcer(Policy policy, std::string today, Ratchet* ratchet = nullptr)
      : _policy(std::move(policy)), _today(std::move(today)), _ratchet(ratchet) {}

  const Policy& policy() const { return _policy; }
  bool is_set() const { return !_policy.requirements.empty(); }

  // Adds to the options what judging this file will need.
  audit::Options options_for(const inventory::Member& member, audit::Options options) const;
  std::vector<Judgement> judge(const inventory::Member& member, const audit::FileAudit& file);
  // A file without a verdict fails the gate, unless it has a waiver or is in the baseline.
  std::pair<Excuse, const Waiver*> excuse(const inventory::Unaudited& file);
  // Takes from a change between releases what the policy does not ask or has waived. If nothing is
  // left, it returns why.
  std::optional<std::string> dismiss(diff::Change& change, const diff::FilePair& file);

  bool asks_anything_of(const diff::FilePair& file) const;

  bool has_judged() const { return !_scores.empty(); }
  const Score& score() const { return _total; }
  Score score_of(const Requirement& requirement) const {
    return _scores.contains(&requirement) ? _scores.at(&requirement) : Score();
  }
  WaiverState state_of(const Waiver& waiver) const;
  Strings warnings_on_expiry() const;
  // Tells of waivers that are unused or expired, and of requirements that were not checked.
  Strings warnings() const;

private:
  Judgement apply(const Requirement& requirement, const inventory::Member& member,
                  const audit::FileAudit& file);
  void waive(const std::string& path, const std::string& name, const audit::FileAudit& file,
             Finding& finding, Judgement& judgement) const;
  std::vector<const Waiver*> waivers_for(const std::string& path, const std::string& name) const;

  Policy _policy;
  std::string _today;
  Ratchet* _ratchet;
  std::set<const Waiver*> _used_waivers;
  std::map<const Requirement*, Score> _scores; // of those that have applied to a file
  Score _total;
};

} // namespace flagcost::policy
