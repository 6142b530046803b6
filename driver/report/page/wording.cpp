#include "report/page/wording.hpp"

#include "report/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace flagcost::report::page {

std::pair<std::string, std::string> split_at_error(const std::string& text) {
  const std::size_t space = text.find(" ±");
  return {text.substr(0, space), space == std::string::npos ? "" : text.substr(space + 1)};
}

std::string ratio_text(const Slowdown& slowdown) {
  return slowdown.verdict == stats::Verdict::identical
             ? "identical"
             : split_at_error(format_slowdown(slowdown)).first;
}

std::string interval_text(const Slowdown& slowdown) {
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

std::string_view verdict_mark(const Slowdown& slowdown) {
  if (slowdown.verdict == stats::Verdict::same) {
    return " =";
  }
  return slowdown.verdict == stats::Verdict::unresolved ? " ?" : "";
}

std::string unit_and_direction(const Metric& metric) {
  return fmt::format("{}{}{} is better", metric.unit, metric.unit.empty() ? "" : ", ",
                     name_of(metric.better));
}

std::string summary_title(const Table& table) {
  if (std::ranges::count_if(table.study.variants, &Variant::is_baseline) == 1) {
    return "Overall slowdown against " + table.study.variants.front().name;
  }
  return groups_of(table).size() > 1 ? "Overall slowdown, each machine against its own baseline"
                                     : "Overall slowdown, each variant against its own baseline";
}

std::string cell_legend(const Table& table) {
  const MeasureSettings& settings = table.study.settings;
  std::string text = fmt::format(
      "A slowdown above 1 is worse, whichever way the metric points. Its ± is the reach of the 95% "
      "interval, and a value's ± is its standard error. = means the same within {:g}%, and ? "
      "unresolved.",
      settings.precision * 100);
  if (settings.layouts > 1) {
    text += fmt::format(" Intervals include the spread between {} layouts.", settings.layouts);
  }
  return text;
}

} // namespace flagcost::report::page
