#include "results/compare/wording.hpp"

#include "base/support/quantity.hpp"

#include <cmath>

namespace flagcost::compare {

ShownUnit::ShownUnit(const Row& row) : name(row.metric.unit) {
  static const std::array<std::pair<Strings, double>, 3> ladders{
      {{{"ns", "us", "ms", "s"}, 1000},
       {{"B", "kB", "MB", "GB", "TB"}, 1000},
       {{"KiB", "MiB", "GiB", "TiB"}, 1024}}};
  const auto values = transformed(std::views::filter(row.cells, &Cell::has_value), &Cell::value);
  if (values.empty()) {
    return;
  }
  const auto [least, most] = std::ranges::minmax(values);
  if (least >= 1 && most < 10'000) {
    return;
  }
  const std::string head = name.substr(0, name.find('/'));
  const auto seconds = seconds_per(head);
  for (const auto& [units, step] : ladders) {
    const auto own = std::ranges::find_if(units, [&](const std::string& unit) {
      return unit == head || (seconds && seconds == seconds_per(unit));
    });
    if (own == units.end()) {
      continue;
    }
    factor = std::pow(step, own - units.begin());
    auto shown = units.begin();
    for (; shown + 1 != units.end() && (least * factor >= step || most * factor >= 1e6); ++shown) {
      factor /= step;
    }
    name = *shown + name.substr(head.size());
  }
}

std::string ShownUnit::format(const Cell& cell) const {
  const auto& error = cell.standard_error;
  return format_value(cell.value * factor, error ? std::optional(*error * factor) : std::nullopt);
}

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
    const double step = std::pow(10.0, -decimals); // an error above zero never shows as zero
    const double shown = *error > 0 ? std::max(*error / scale, step) : 0;
    text += fmt::format(" ±{:.{}f}{}", shown, decimals, suffixes.at(suffix));
  }
  return text;
}

std::string format_slowdown(const Slowdown& slowdown) {
  const bool near_one = slowdown.ratio < 1.1;
  std::string text = fmt::format("{:.{}f}×", slowdown.ratio, near_one ? 3 : 2);
  if (!slowdown.interval) {
    return text;
  }
  // The interval reaches further up than down, which ± would hide if it is wide.
  constexpr double widest_tenths = 250;
  const double tenths = std::ceil((slowdown.interval->second / slowdown.ratio - 1) * 1000 - 1e-9);
  if (tenths > widest_tenths) {
    return fmt::format("{} ({})", text, replace_all(format_interval(slowdown), " to ", "–"));
  }
  return text + fmt::format(" ±{:.{}f}%",
                            tenths < 100 ? std::abs(tenths) / 10 : std::ceil(tenths / 10),
                            tenths < 100 ? 1 : 0);
}

std::pair<std::string, std::string> split_at_margin(const std::string& text) {
  const std::size_t space = text.find(' ');
  return {text.substr(0, space), space == std::string::npos ? "" : text.substr(space + 1)};
}

std::string format_ratio(const Slowdown& slowdown) {
  return slowdown.verdict == stats::Verdict::identical
             ? "identical"
             : split_at_margin(format_slowdown(slowdown)).first;
}

std::string format_interval(const Slowdown& slowdown) {
  if (slowdown.verdict == stats::Verdict::identical) {
    return "";
  }
  if (!slowdown.interval) {
    return "no interval";
  }
  const auto [low, high] = *slowdown.interval;
  const int decimals = slowdown.ratio < 1.1 ? 3 : 2;
  const double scale = std::pow(10.0, decimals);
  constexpr double rounding = 1e-9;
  const std::string from =
      fmt::format("{:.{}f}", std::floor(low * scale + rounding) / scale, decimals);
  if (high > 1000 * slowdown.ratio) {
    return from + " or more";
  }
  return fmt::format("{} to {:.{}f}", from, std::ceil(high * scale - rounding) / scale, decimals);
}

std::string verdict_mark(const Slowdown& slowdown) {
  if (slowdown.verdict == stats::Verdict::same) {
    return " =";
  }
  if (differs(slowdown) && !stands_out(slowdown)) {
    return " ~";
  }
  return slowdown.verdict == stats::Verdict::unresolved ? " ?" : "";
}

std::string format_growth(double ratio) {
  return replace_all(fmt::format("{:+.1f}%", (ratio - 1) * 100), "-0.0%", "+0.0%");
}

std::string format_overhead(const Slowdown& slowdown) {
  if (slowdown.verdict == stats::Verdict::identical) {
    return "";
  }
  const auto rounded = [](double ratio, double (*round)(double)) {
    return format_growth(round(ratio * 1000) / 1000);
  };
  const auto& interval = slowdown.interval;
  if (interval && interval->first == interval->second) {
    return format_growth(slowdown.ratio);
  }
  return fmt::format("{} ({})", format_growth(slowdown.ratio),
                     interval ? rounded(interval->first + 1e-12, std::floor) + " to " +
                                    rounded(interval->second - 1e-12, std::ceil)
                              : "no interval");
}

std::string format_method(MethodId method) {
  return method == MethodId::automatic ? "" : std::string(name_of(method));
}

std::string why_not_compared(const Cell& cell) {
  return cell.has_value() ? "no baseline" : std::string(name_of(cell.status));
}

std::string row_name(const Subtable& subtable, const Row& row) {
  return subtable.workload.name + ": " + row.metric.name;
}

} // namespace flagcost::compare
