#include "audit/policy/summary.hpp"

namespace flagcost::policy {

std::vector<Spread> spreads_of(const std::vector<FileRow>& rows) {
  std::vector<Spread> spreads;
  for (std::size_t mitigation = 0; mitigation < audit::mitigation_names().size(); ++mitigation) {
    Spread spread{mitigation};
    for (const FileRow& row : rows) {
      const Coverage& coverage = row.coverage[mitigation];
      spread.files.at(static_cast<std::size_t>(coverage.verdict)) +=
          coverage.is_for_architecture() ? 1 : 0;
    }
    if (std::ranges::max(spread.files) > 0) {
      spreads.push_back(spread);
    }
  }
  return spreads;
}

std::vector<WeakFile> worst_files(const std::vector<FileRow>& rows) {
  constexpr std::size_t most_files = 10;
  const auto usual = filtered(spreads_of(rows), [](const Spread& spread) {
    return spread.with_any() >= spread.with(AuditVerdict::absent);
  });
  // By failures, by the sum of the unprotected shares, and by the number of unprotected sites.
  std::multimap<std::tuple<std::size_t, double, std::uint64_t>, WeakFile, std::greater<>> worst;
  for (const FileRow& row : rows) {
    WeakFile file{&row};
    double shares = 0;
    std::uint64_t sites = 0;
    for (const Spread& spread : usual) {
      const Coverage& coverage = row.coverage[spread.mitigation];
      if (coverage.verdict == AuditVerdict::partial || coverage.verdict == AuditVerdict::absent) {
        sites += coverage.unprotected_sites();
        shares += 1 - coverage.protected_share();
        file.lacks.push_back(audit::mitigation_names()[spread.mitigation] +
                             (coverage.protected_sites > 0 ? " (" + coverage.counts() + ")" : ""));
      }
    }
    if (row.failures > 0 || !file.lacks.empty()) {
      worst.emplace(std::tuple(row.failures, shares, sites), std::move(file));
    }
    if (worst.size() > most_files) {
      worst.erase(std::prev(worst.end()));
    }
  }
  return transformed(worst, [](const auto& entry) { return entry.second; });
}

} // namespace flagcost::policy
