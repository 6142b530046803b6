#include "audit/policy/releases.hpp"

#include "base/support/quantity.hpp"

namespace flagcost::policy {
namespace {

Strings names_without(const diff::Difference& difference,
                      std::optional<diff::Identity> diff::FilePair::* side) {
  return transformed(
      filtered(difference.files, [&](const diff::FilePair& file) { return !(file.*side); }),
      [](const diff::FilePair& file) { return file.latest().name; });
}

void apply_policy(DiffReport& report) {
  diff::Difference& difference = report.difference;
  Enforcer enforcer(report.request.policy, report.date.substr(0, report.date.find('T')));
  for (auto* changes : {&difference.regressions, &difference.doubts}) {
    for (const diff::Change& change : std::exchange(*changes, {})) {
      diff::Change left = change;
      if (const auto excuse = enforcer.dismiss(left, difference.files[change.file]); !excuse) {
        changes->push_back(left);
      } else if (changes == &difference.regressions) {
        diff::Change& excused = report.excused.emplace_back(change);
        excused.reason = *excuse;
        excused.cause.clear();
        excused.sites_vanished = false;
      }
    }
  }
  if (enforcer.is_set() &&
      std::ranges::none_of(difference.files,
                           std::bind_front(&Enforcer::asks_anything_of, &enforcer))) {
    report.errors.emplace_back(applies_to_no_file);
  }
  report.warnings = enforcer.warnings_on_expiry();
}

} // namespace

std::vector<Alert> DiffReport::alerts_of(const std::vector<diff::Change>& changes) const {
  return transformed(changes, [&](const diff::Change& change) {
    return alert_of(change, difference, request.flags);
  });
}

Strings DiffReport::added() const {
  return names_without(difference, &diff::FilePair::before);
}

Strings DiffReport::removed() const {
  return names_without(difference, &diff::FilePair::after);
}

std::vector<Gap> DiffReport::gaps() const {
  return transformed(difference.unaudited, [](const auto& file) { return Gap{file}; });
}

DiffReport run_diff(const DiffRequest& request) {
  const audit::Options options{
      .scope = request.scope,
      .mitigations = request.policy.checks(request.only),
      .wants_languages = std::ranges::any_of(request.policy.requirements,
                                             [](auto& one) { return !one.languages.empty(); }) ||
                         std::ranges::any_of(request.policy.waivers,
                                             [](auto& one) { return !one.languages.empty(); })};
  const inventory::Inventory before({request.old_path}, request.debug_paths);
  const inventory::Inventory after({request.new_path}, request.debug_paths);
  DiffReport report{request, utc_now()};
  // If a whole release cannot be read, all files of the other would seem to be added or removed.
  if (before.members.empty() || after.members.empty()) {
    for (const auto& [path, release] :
         {std::pair(request.old_path, &before), {request.new_path, &after}}) {
      append(report.difference.unaudited, release->unaudited);
      if (release->members.empty() &&
          !find_by(release->unaudited, inventory::Unaudited::Kind::error,
                   &inventory::Unaudited::kind)) {
        report.errors.push_back(fmt::format("{} holds no code that can be audited", path));
      }
    }
  } else {
    report.difference =
        diff::compare_releases({before.members, before.unaudited, &before.debug_files},
                               {after.members, after.unaudited, &after.debug_files}, options);
    apply_policy(report);
  }
  for (const inventory::Unaudited& file : report.difference.unaudited) {
    if (file.kind == inventory::Unaudited::Kind::error) {
      append_new(report.errors, {file.reason});
    }
  }
  return report;
}

} // namespace flagcost::policy
