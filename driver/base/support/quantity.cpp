#include "base/support/quantity.hpp"

#include "base/support/text.hpp"

#include <fmt/chrono.h>

#include <array>
#include <cmath>

namespace flagcost {

std::optional<double> seconds_per(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 6> units{{
      {"ns nsec nsecs nanos nanoseconds", 1e-9},
      {"us µs μs usec usecs micros microseconds", 1e-6},
      {"ms msec msecs millis milliseconds", 1e-3},
      {"s sec secs second seconds", 1},
      {"min mins minute minutes", 60},
      {"h hour hours", 3600},
  }};
  for (const auto& [spellings, seconds] : units) {
    if (contains(split(spellings, ' '), unit)) {
      return seconds;
    }
  }
  return std::nullopt;
}

double parse_duration(std::string_view text) {
  const auto digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string_view unit = trim(text.substr(digits));
  const auto number = parse_number(text.substr(0, digits));
  auto scale = unit.empty() ? 1 : seconds_per(unit == "m" ? "min" : unit);
  scale = unit == "d" ? 24 * 3600 : scale;
  if (!number || !scale || *number <= 0) {
    fail("'{}' is not a time above zero; write it like 500ms, 30s or 2m", text);
  }
  return *number * *scale;
}

double parse_percentage(std::string_view text) {
  const bool has_sign = text.ends_with('%');
  const auto number = parse_number(trim(text.substr(0, text.size() - (has_sign ? 1 : 0))));
  if (!number || *number < 0 || (!has_sign && *number < 1)) {
    fail("'{}' is not a percentage; write it like 3% or 0.5%", text);
  }
  return *number / 100;
}

std::string format_share(double share) {
  return fmt::format("{:.1f}%", share * 100);
}

std::string format_size(double kib) {
  constexpr double most = 10'000;
  if (kib < most) {
    return fmt::format("{:.1f} KiB", kib);
  }
  return kib < most * 1024 ? fmt::format("{:.1f} MiB", kib / 1024)
                           : fmt::format("{:.1f} GiB", kib / 1024 / 1024);
}

std::string format_duration(double seconds) {
  const long whole = std::lround(seconds);
  if (whole >= 120) {
    return fmt::format("{} min {} s", whole / 60, whole % 60);
  }
  return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0);
}

std::string utc_now() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

} // namespace flagcost
