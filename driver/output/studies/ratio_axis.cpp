#include "output/studies/ratio_axis.hpp"

#include <cmath>

namespace flagcost::output {
namespace {

// Places ticks in even steps of 1, 2 or 5 times a power of ten, for a range that is nearly linear.
std::vector<double> even_ticks(double low, double high) {
  const double least = (high - low) / 5;
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  double step = 10 * power;
  for (const double factor : {5, 2, 1}) {
    step = factor * power >= least ? factor * power : step;
  }
  std::vector<double> ticks;
  for (auto i = static_cast<int>(std::ceil((low - 1) / step)); 1 + i * step <= high; ++i) {
    ticks.push_back(1 + i * step);
  }
  return ticks;
}

// Places ticks at 1, 2, 5, 10 and so on, or only at powers of ten if the range is wide.
std::vector<double> decade_ticks(double low, double high) {
  const double decades = std::log10(high) - std::log10(low);
  const auto stride = static_cast<int>(std::ceil(decades / 4));
  std::vector<double> ticks;
  for (auto i = static_cast<int>(std::floor(std::log10(low))); i <= std::log10(high); ++i) {
    for (const double factor : {1, 2, 5}) {
      const double tick = factor * std::pow(10.0, i);
      if (tick >= low && tick <= high && i % stride == 0 && (factor == 1 || decades < 2)) {
        ticks.push_back(tick);
      }
    }
  }
  return ticks;
}

} // namespace

RatioAxis::RatioAxis(const std::vector<ColumnSummary>& summaries) {
  constexpr double farthest = 1e12;
  constexpr double least_range = 1.02;    // noise must not look large
  constexpr double longest_whisker = 1.5; // nor may one wide interval flatten all the bars
  for (const auto& summary : summaries) {
    if (summary.overall) {
      const double ratio = summary.overall->ratio;
      const auto [low, high] = summary.overall->interval.value_or(std::pair(ratio, ratio));
      _low = std::min(_low, std::max({low, ratio / longest_whisker, 1 / farthest}));
      _high = std::max(_high, std::min({high, ratio * longest_whisker, farthest}));
    }
  }
  _high = std::max(_high, least_range);
  const double margin = std::pow(_high / _low, 0.03);
  _low /= margin;
  _high *= margin;
  _ticks = _high / _low < 4 ? even_ticks(_low, _high) : decade_ticks(_low, _high);
}

double RatioAxis::place(double ratio) const {
  return 100 * std::log(std::clamp(ratio, _low, _high) / _low) / std::log(_high / _low);
}

void RatioAxis::draw_labels(Markup& svg, int y) const {
  for (const double tick : _ticks) {
    svg.add(R"(<text class="tick" x="{:.2f}%" y="{}" text-anchor="middle">{:g}×</text>)",
            place(tick), y, tick);
  }
}

void RatioAxis::draw_grid(Markup& svg) const {
  for (const double tick : _ticks) {
    svg.add(R"(<line class="{0}" x1="{1:.2f}%" x2="{1:.2f}%" y2="100%"/>)",
            tick == 1 ? "one" : "grid", place(tick));
  }
}

void RatioAxis::draw_bar(Markup& svg, const Slowdown& slowdown, int middle) const {
  if (slowdown.verdict == stats::Verdict::identical) {
    return;
  }
  const double one = place(1);
  const double end = place(slowdown.ratio);
  svg.add(R"(<rect class="bar {}" x="{:.2f}%" y="{}" width="{:.2f}%" height="18" rx="2"/>)",
          name_of(slowdown.verdict), std::min(one, end), middle - 9, std::abs(end - one));
  if (!slowdown.interval) {
    return;
  }
  const auto [low, high] = *slowdown.interval;
  svg.add(R"(<line class="whisker" x1="{0:.2f}%" x2="{1:.2f}%" y1="{2}" y2="{2}"/>)", place(low),
          place(high), middle);
  for (const double limit : {low, high}) {
    if (limit >= _low && limit <= _high) {
      svg.add(R"(<line class="whisker" x1="{0:.2f}%" x2="{0:.2f}%" y1="{1}" y2="{2}"/>)",
              place(limit), middle - 5, middle + 5);
    }
  }
}

} // namespace flagcost::output
