#include "verify/checks.hpp"

namespace flagcost::verify {
namespace {

std::string mitigations_in(const std::vector<diff::Change>& changes) {
  return join(distinct(transformed(changes, &diff::Change::mitigation)), ", ");
}

} // namespace

diff::Release release_of(const Evidence& evidence) {
  return {transformed(evidence.used.opened, [&](const fs::path& program) {
    return inventory::Member{{program, program}, evidence.short_name(program)};
  })};
}

std::string describe_changes(const diff::Release& baseline, const Evidence& evidence) {
  const diff::Difference difference =
      compare_releases(baseline, release_of(evidence), audit::Scope::program);
  Strings parts;
  for (const auto& [verb, changes] : {std::pair("loses ", &difference.regressions),
                                      {"may have lost ", &difference.doubts},
                                      {"gains ", &difference.improvements}}) {
    if (!changes->empty()) {
      parts.push_back(verb + mitigations_in(*changes));
    }
  }
  return fmt::format("against {}, the audit finds that it {}{}", evidence.variant.baseline,
                     parts.empty() ? "neither loses nor gains protection"
                                   : join(parts, "; and that it "),
                     difference.regressions.empty() ? "" : "; `flagcost diff` names the functions");
}

} // namespace flagcost::verify
