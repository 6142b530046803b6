#pragma once

#include "audit/inventory/inventory.hpp"
#include "audit/mitigations/audit.hpp"
#include "audit/policy/policy.hpp"

#include <set>

namespace flagcost::policy {

// `full` and `no-sites` always pass, and so does a requirement of 0%. `unverifiable` does not.
// Otherwise the counts decide, without the sites that are waived.
bool meets(const Finding& finding, const Requirement& requirement, std::uint64_t waived_sites = 0);

// One requirement, applied to one file.
struct Judgement {
  const Requirement* requirement = nullptr;
  std::size_t finding = 0; // an index into the file's findings
  bool passed = false;
  std::vector<const Waiver*> waivers; // those that excuse some of it
  std::vector<Site> sites;            // the unprotected ones that fail it
  std::uint64_t waived_sites = 0;

  bool is_waived() const { return passed && !waivers.empty(); }
  // Such as "retpoline:95".
  std::string demand() const;
};

enum class WaiverState : std::uint8_t { used, unused, expired };

constexpr auto enum_names(WaiverState /*type*/) {
  return std::array{"used", "unused", "expired"};
}

// Applies a policy to files, and keeps count.
class Enforcer {
public:
  // `today` is like 2027-03-01.
  Enforcer(Policy policy, std::string today)
      : _policy(std::move(policy)), _today(std::move(today)) {}

  const Policy& policy() const { return _policy; }
  bool is_set() const { return !_policy.requirements.empty(); }

  // The mitigations whose sites must all be listed in this file, as waivers name functions.
  Strings needs_all_sites(const inventory::Member& member) const;
  // The file was audited for all mitigations.
  std::vector<Judgement> judge(const inventory::Member& member, const audit::FileAudit& file);
  // A file without a verdict fails the gate, unless a waiver for the whole file is returned.
  const Waiver* excuse(const inventory::Unaudited& file);

  bool has_judged() const { return !_applied_places.empty(); }
  std::size_t checks() const { return _checks; }
  std::size_t failures() const { return _failures; }
  WaiverState state_of(const Waiver& waiver) const;
  // Tells of waivers that are unused or expired, and of requirements that were not checked.
  Strings warnings() const;

private:
  Judgement apply(const Requirement& requirement, const inventory::Member& member,
                  const audit::FileAudit& file) const;
  bool covers(const Waiver& waiver, const std::string& path, const std::string& name) const;

  Policy _policy;
  std::string _today;
  std::set<const Waiver*> _used_waivers;
  std::set<std::string> _applied_places;
  std::size_t _checks = 0;
  std::size_t _failures = 0;
};

} // namespace flagcost::policy
