#include "measure/stats/log_ratio.hpp"

#include "helpers/catch.hpp"

#include <cmath>
#include <random>

namespace flagcost::stats {
namespace {

struct Machine {
  const char* name;
  double noise = 0;    // of one run, in the log
  double drift = 0;    // the step of a slow random walk that both sides feel
  double outliers = 0; // the share of runs that take far longer
  bool heavy_tails = false;
  double ratio_memory = 0; // how far one round's own error lasts into the next
  std::size_t layouts = 1;
  double layout_spread = 0;
};

// One study under the real stopping rule.
Interval simulate(const Machine& machine, double truth, std::mt19937_64& random) {
  constexpr std::size_t most_rounds = 80;
  std::normal_distribution normal;
  std::student_t_distribution heavy(2.0);
  std::uniform_real_distribution uniform;
  double speed = 0;
  const auto one_run = [&] {
    speed = 0.98 * speed + machine.drift * normal(random);
    return speed + machine.noise * (machine.heavy_tails ? heavy(random) : normal(random)) +
           (uniform(random) < machine.outliers ? uniform(random) : 0);
  };
  std::vector<double> layouts(machine.layouts);
  for (double& layout : layouts) {
    layout = machine.layout_spread * normal(random);
  }
  std::vector<LogRatio> rounds;
  RatioEstimate estimate;
  Interval result;
  double error = 0;
  do {
    const double first = one_run();
    const double second = one_run();
    const bool is_swapped = uniform(random) >= 0.5;
    error = machine.ratio_memory * error + (is_swapped ? first - second : second - first);
    const std::size_t layout = rounds.size() % layouts.size();
    rounds.push_back({.value = truth + layouts[layout] + error,
                      .layout = static_cast<unsigned>(layout),
                      .baseline_cost = std::exp(is_swapped ? second : first)});
    estimate = estimate_log_ratio(rounds);
    estimate.bias_allowance = 0; // the interval must hold without it
    result = interval(estimate);
  } while (rounds.size() < most_rounds &&
           (!is_settled(result, rounds.size(), 0.01) || may_have_trimmed_cost(estimate)));
  return result;
}

} // namespace

TEST_CASE("intervals keep their coverage under the stopping rule") {
  constexpr int tries = 1000;
  const Machine machine = GENERATE(
      Machine{.name = "quiet", .noise = 0.002}, Machine{.name = "stops soon", .noise = 0.01},
      Machine{.name = "stops late", .noise = 0.02},
      Machine{.name = "drift and outliers", .noise = 0.008, .drift = 0.015, .outliers = 0.08},
      Machine{.name = "heavy tails", .noise = 0.01, .drift = 0.005, .heavy_tails = true},
      Machine{.name = "never precise", .noise = 0.06, .drift = 0.03, .outliers = 0.15},
      Machine{.name = "a ratio that drifts", .noise = 0.02, .ratio_memory = 0.4},
      Machine{
          .name = "layouts", .noise = 0.005, .outliers = 0.03, .layouts = 6, .layout_spread = 0.01},
      Machine{.name = "eight layouts that differ a little",
              .noise = 0.012,
              .layouts = 8,
              .layout_spread = 0.004},
      Machine{.name = "many layouts",
              .noise = 0.003,
              .outliers = 0.03,
              .layouts = 40,
              .layout_spread = 0.02},
      Machine{.name = "two layouts that are alike", .noise = 0.014, .layouts = 2},
      Machine{.name = "three layouts", .noise = 0.01, .layouts = 3, .layout_spread = 0.002});
  const double truth = std::log(GENERATE(1.0, 1.005, 1.01, 1.02));
  std::mt19937_64 random(2020);
  int held = 0;
  for (int i = 0; i < tries; ++i) {
    const Interval found = simulate(machine, truth, random);
    held += std::abs(found.centre - truth) <= *found.half_width ? 1 : 0;
  }
  INFO(machine.name << " at " << truth);
  CHECK(held >= tries * 93 / 100);
  if (machine.layouts == 1) {
    CHECK(held <= tries * 995 / 1000); // or the intervals are needlessly wide
  }
}

} // namespace flagcost::stats
