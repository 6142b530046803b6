#include "report/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace flagcost::report {

std::string format_value(double value, const std::optional<double>& error) {
  constexpr std::array<std::string_view, 5> suffixes{"", "k", "M", "G", "T"};
  double scale = 1;
  std::size_t suffix = 0;
  for (; value >= 1e6 && value / scale >= 1000 && suffix + 1 < suffixes.size(); ++suffix) {
    scale *= 1000;
  }
  const int magnitude = static_cast<int>(std::floor(std::log10(value / scale)));
  const int decimals = std::max(0, (magnitude < 0 ? 2 : 3) - magnitude);
  std::string text = fmt::format("{:.{}f}{}", value / scale, decimals, suffixes.at(suffix));
  if (error) {
    const double step = std::pow(10.0, -decimals); // an error is never shown as none
    const double shown = *error > 0 ? std::max(*error / scale, step) : 0;
    text += fmt::format(" ±{:.{}f}{}", shown, decimals, suffixes.at(suffix));
  }
  return text;
}

std::string format_slowdown(const Slowdown& slowdown) {
  const bool near_one = slowdown.ratio < 1.1;
  std::string text = fmt::format("{:.{}f}×", slowdown.ratio, near_one ? 3 : 2);
  if (slowdown.interval) {
    const double tenths = std::ceil((slowdown.interval->second / slowdown.ratio - 1) * 1000 - 1e-9);
    text += tenths < 10'000
                ? fmt::format(" ±{:.{}f}%",
                              tenths < 100 ? std::abs(tenths) / 10 : std::ceil(tenths / 10),
                              tenths < 100 ? 1 : 0)
                : " ±>999%";
  }
  return text;
}

std::string format_coverage(const Coverage& coverage) {
  if (coverage.verdict != AuditVerdict::partial || coverage.total_sites == 0) {
    return std::string(name_of(coverage.verdict));
  }
  return fmt::format("partial {}%", coverage.protected_sites * 100 / coverage.total_sites);
}

std::string format_outcome(const BuildRecord& build) {
  if (build.status != Status::ok) {
    return std::string(name_of(build.status));
  }
  if (build.identical) {
    return "identical";
  }
  const Coverage* weakest = weakest_coverage(build);
  return weakest ? format_coverage(*weakest) : "built";
}

std::string format_audit(const Table& table, const Section& section, std::size_t column) {
  if (table.is_imported(column)) {
    return "not audited";
  }
  const Coverage* weakest = weakest_coverage(section.builds[column].record);
  return weakest ? format_coverage(*weakest) : "";
}

} // namespace flagcost::report
