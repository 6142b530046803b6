#include "audit/policy/batch.hpp"

#include "base/support/quantity.hpp"

namespace flagcost::policy {

BriefCoverage::BriefCoverage(const Coverage& coverage)
    : _protected_sites(static_cast<std::uint32_t>(coverage.protected_sites)),
      _total_sites(static_cast<std::uint32_t>(coverage.total_sites)), _verdict(coverage.verdict),
      _reach(coverage.reach) {}

Coverage BriefCoverage::whole() const {
  return {.verdict = _verdict,
          .protected_sites = _protected_sites,
          .total_sites = _total_sites,
          .reach = _reach};
}

Strings Batch::warnings() const {
  constexpr std::size_t most_named = 3;
  Strings all = enforcer.warnings();
  if (!slack.empty()) {
    all.push_back(fmt::format(
        "{0} can be tightened, as {1} gone or smaller, such as {2}; add --write-baseline {0}",
        request.baseline,
        slack.size() == 1 ? "1 finding is" : counted(slack.size(), "finding") + " are",
        join({slack.begin(),
              slack.begin() + static_cast<std::ptrdiff_t>(std::min(slack.size(), most_named))},
             ", ")));
  }
  if (!request.new_baseline.empty() && !written_findings) {
    all.push_back(request.new_baseline + " was not written, as the audit has not passed");
  }
  return all;
}

Strings Batch::errors() const {
  const auto failed =
      filtered(gaps, [](const Gap& gap) { return gap.is(inventory::Unaudited::Kind::error); });
  return transformed(failed, [](const Gap& gap) { return gap.file.reason; });
}

std::string Batch::gate_verdict() const {
  const Score& score = enforcer.score();
  const std::map<Excuse, std::string_view> words{
      {Excuse::waived, "waived"},
      {Excuse::baseline, "in the baseline"},
      {Excuse::unverifiable, "accepted as unverifiable"},
      {Excuse::not_asked, "not asked of Rust or the toolchain's runtime"}};
  const Strings excused = transformed(score.excused, [&](const auto& one) {
    return fmt::format("{} {}", one.second, words.at(one.first));
  });
  Strings sentences;
  if (score.failures > 0) {
    sentences.push_back(fmt::format("The gate fails: {} of {} failed.", score.failures,
                                    counted(score.checks, "check")));
  } else if (enforcer.is_set()) {
    sentences.push_back(errors().empty()
                            ? fmt::format("The gate passes: {}.", counted(score.checks, "check"))
                            : "The gate fails: there were errors.");
  }
  if (!excused.empty()) {
    sentences.push_back(fmt::format("Excused: {}.", join(excused, ", ")));
  }
  if (written_findings) {
    sentences.push_back(fmt::format("{} now holds {}.", request.new_baseline,
                                    counted(*written_findings, "finding")));
  }
  return join(sentences, " ");
}

} // namespace flagcost::policy
