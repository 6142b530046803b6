#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

std::string mitigations_in(const std::vector<diff::Change>& changes) {
  return join(distinct(transformed(changes, &diff::Change::mitigation)), ", ");
}

} // namespace

diff::Release release_of(const Evidence& evidence) {
  std::vector<fs::path> programs = evidence.used.opened;
  append(programs, filtered(evidence.used.loaded_by_build, [&](const fs::path& file) {
           return is_within(file, build::library_folder_of(evidence.build.tree));
         }));
  return {transformed(programs, [&](const fs::path& program) {
    return inventory::Member{{program, program}, evidence.short_name(program)};
  })};
}

std::optional<std::string> describe_loss(const diff::Release& other, const diff::Release& own,
                                         const diff::Demands& demands) {
  const diff::Difference difference = compare_releases(other, own, {}, demands);
  if (difference.regressions.empty()) {
    return std::nullopt;
  }
  const diff::Change& loss = difference.regressions.front();
  const std::string& file = difference.files.at(loss.file).latest().name;
  if (loss.mitigation.empty()) {
    return fmt::format("{} cannot be audited: {}", file, loss.reason);
  }
  const std::uint64_t gaps = loss.after.unprotected_sites();
  return fmt::format("{} loses {}{} ({} → {}{})", file, loss.mitigation,
                     loss.functions.empty() ? "" : " in " + loss.functions.front().function,
                     loss.before.summary(), loss.after.summary(),
                     gaps > 0 ? ", with " + counted(gaps, "unprotected site") : "");
}

std::string describe_changes(const diff::Release& baseline, const Evidence& evidence) {
  const diff::Difference difference = compare_releases(baseline, release_of(evidence));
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
