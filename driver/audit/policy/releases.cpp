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
                               {after.members, after.unaudited, &after.debug_files}, request.scope);
  }
  for (const inventory::Unaudited& file : report.difference.unaudited) {
    if (file.kind == inventory::Unaudited::Kind::error) {
      append_new(report.errors, {file.reason});
    }
  }
  return report;
}

} // namespace flagcost::policy
