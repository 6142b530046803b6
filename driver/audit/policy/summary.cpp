#include "audit/policy/summary.hpp"

namespace flagcost::policy {

std::vector<Spread> spreads_of(const Batch& batch) {
  std::vector<Spread> spreads;
  for (std::size_t mitigation = 0; mitigation < batch.mitigations.size(); ++mitigation) {
    Spread spread{mitigation, batch.mitigations[mitigation]};
    for (const FileRow& row : batch.rows) {
      const Coverage coverage = row.coverage[mitigation].whole();
      spread.files.at(static_cast<std::size_t>(coverage.verdict)) +=
          coverage.is_for_architecture() ? 1 : 0;
    }
    if (std::ranges::max(spread.files) > 0) {
      spreads.push_back(spread);
    }
  }
  return spreads;
}

std::vector<Spread> usual_spreads(const Batch& batch) {
  return filtered(spreads_of(batch), [](const Spread& spread) {
    return spread.with_any() > 0 && spread.with_any() >= spread.with(AuditVerdict::absent);
  });
}

std::vector<WeakFile> worst_files(const Batch& batch) {
  constexpr std::size_t most_files = 10;
  const auto usual = usual_spreads(batch);
  // By failures, by the sum of the unprotected shares, and by the number of unprotected sites.
  std::multimap<std::tuple<std::size_t, double, std::uint64_t>, WeakFile, std::greater<>> worst;
  for (const FileRow& row : batch.rows) {
    WeakFile file{&row};
    double shares = 0;
    std::uint64_t sites = 0;
    for (const Spread& spread : usual) {
      const Coverage coverage = row.coverage[spread.mitigation].whole();
      if (coverage.verdict == AuditVerdict::partial || coverage.verdict == AuditVerdict::absent) {
        sites += coverage.unprotected_sites();
        shares += 1 - coverage.protected_share();
        file.lacks.push_back(spread.name +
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
