#include "base/support/installation.hpp"
#include "base/support/quantity.hpp"
#include "cli/doctor/doctor.hpp"
#include "results/compare/compare.hpp"

#include <cmath>

namespace flagcost::doctor {
namespace {

struct Comparison {
  const char* label;
  double truth;
};

// These are the variants of calibration/study.toml that follow its baseline.
constexpr std::array<Comparison, 3> comparisons{
    {{"same code", 1.0}, {"placebo", 1.0}, {"2% more work", 1.02}}};

// An effect is detected four times out of five if it is 1.4 times the half-width of the interval.
// The factor is (2.17 + 0.84) / 2.17, from the normal quantiles of the interval and of 80%.
constexpr double half_widths_to_resolve = 1.4;

// The mean squares of the two parts of the intervals' half-widths.
struct Widths {
  double of_noise = 0;
  double of_allowances = 0; // more rounds do not shrink these
};

std::string describe_resolution(MethodId method, const Widths& reached, double seconds) {
  Strings parts;
  for (const double factor : {1.0, 6.0}) {
    // Four programs shared the time here. One variant and its baseline would get twice the rounds.
    const double effect =
        half_widths_to_resolve * std::sqrt(reached.of_noise / (2 * factor) + reached.of_allowances);
    parts.push_back(
        fmt::format("{:.2g}% in {}", std::expm1(effect) * 100, format_duration(seconds * factor)));
  }
  return fmt::format("The smallest effect that --method {} resolves here is about {}.",
                     name_of(method), join(parts, ", or "));
}

} // namespace

std::string calibrate(const std::string& compiler, study::RunOptions options,
                      const TerminalStyle& style, Progress& progress) {
  options.settings.precision = 0; // use all the time
  std::string text = style.heading("Calibration");
  bool all_hold = true;
  for (const MethodId method : {MethodId::slices, MethodId::lockstep, MethodId::alternate}) {
    study::StudyRequest request{.study =
                                    (data_folder() / "workloads/calibration/study.toml").string(),
                                .compiler = compiler};
    request.workloads = {method == MethodId::slices ? "sliced" : "calibration"};
    const study::Plan plan = study::make_plan(request, options.jobs);
    options.settings.method = method;
    progress.say(fmt::format("calibrating {}", name_of(method)));
    const compare::Table table = compare::make_table(study::run_aside(plan, options));
    Widths widths;
    for (std::size_t i = 0; i < comparisons.size(); ++i) {
      const compare::Cell& cell = table.subtables.front().rows.front().cells.at(i + 1);
      if (cell.status != Status::ok || !cell.slowdown->interval) {
        fail("the calibration could not be measured: {}", cell.reason);
      }
      const auto [low, high] = *cell.slowdown->interval;
      const bool holds = low <= comparisons.at(i).truth && comparisons.at(i).truth <= high;
      all_hold = all_hold && holds;
      const double square = std::pow(std::log(high / cell.slowdown->ratio), 2) / comparisons.size();
      const stats::Estimate& estimate = cell.log_ratio.at(0).estimate;
      const double fixed_share = std::pow(estimate.bias_allowance / standard_error(estimate), 2);
      widths.of_allowances += square * fixed_share;
      widths.of_noise += square * (1 - fixed_share);
      text += fmt::format("  {:<10} {:<13} {:+.2f}% ({:+.2f}% to {:+.2f}%), {} rounds: {}\n",
                          name_of(cell.method), comparisons.at(i).label,
                          (cell.slowdown->ratio - 1) * 100, (low - 1) * 100, (high - 1) * 100,
                          cell.samples.size(),
                          holds ? "holds the true value" : "MISSES the true value");
    }
    text += hanging("  ", describe_resolution(method, widths, options.settings.max_seconds),
                    style.width);
  }
  if (!all_hold) {
    text += hanging("  ",
                    "One interval in twenty may miss by chance. If this happens again, "
                    "do not trust small effects on this machine.",
                    style.width);
  }
  return text;
}

} // namespace flagcost::doctor
