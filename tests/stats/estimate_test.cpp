#include "measure/stats/log_ratio.hpp"

#include "helpers/catch.hpp"

#include <cmath>
#include <random>

namespace flagcost::stats {
namespace {

std::vector<LogRatio> rounds_of(const std::vector<double>& values, double resolution = 0) {
  std::vector<LogRatio> rounds;
  rounds.reserve(values.size());
  for (const double value : values) {
    rounds.push_back({.value = value, .resolution = resolution});
  }
  return rounds;
}

Interval between(double low, double high) {
  return {std::log(low * high) / 2, std::log(high / low) / 2};
}

} // namespace

TEST_CASE("three rounds that agree by chance do not stand out among many cells") {
  stats::Estimate estimate = stats::plain_mean(std::vector{0.033, 0.035, 0.037});
  estimate.bias_allowance = 0.0015;
  CHECK(stats::interval(estimate).half_width.value() < 0.01);
  CHECK(stats::sum_of_independent({&estimate, 1}, 57).half_width.value() > estimate.centre);
}

TEST_CASE("the trimmed mean and its error match a worked example") {
  // Without two at each end: 3 to 8. Winsorised: 3 3 3 4 5 6 7 8 8 8, with squares of 42.5.
  const Estimate estimate = trimmed_mean(std::vector<double>{5, 1000, 3, 8, -50, 6, 2, 9, 4, 7});
  CHECK(estimate.centre == Approx(5.5));
  CHECK(estimate.freedom == 5);
  CHECK(standard_error(estimate) == Approx(std::sqrt(42.5 / 30)));
  CHECK(*interval(estimate).half_width == Approx(3.003 * std::sqrt(42.5 / 30)).epsilon(0.001));
}

TEST_CASE("one round gives no interval and no verdict") {
  const Interval one = interval(estimate_log_ratio(rounds_of({0.5})));
  CHECK(one.centre == 0.5);
  CHECK_FALSE(one.half_width);
  CHECK(verdict_of(one, 0.01) == Verdict::unresolved);
  CHECK_FALSE(is_settled(one, 100, 0.01));
}

TEST_CASE("ties in coarsely printed values do not pass for certainty") {
  const std::vector<double> ties(30, 0.0);
  CHECK(verdict_of(interval(estimate_log_ratio(rounds_of(ties, 0.1))), 0.01) ==
        Verdict::unresolved);
  CHECK(verdict_of(interval(estimate_log_ratio(rounds_of(ties, 1e-6))), 0.01) == Verdict::same);
}

TEST_CASE("verdicts follow the interval") {
  CHECK(verdict_of(between(1.001, 1.004), 0.01) == Verdict::slower);
  CHECK(verdict_of(between(0.5, 0.999), 0.01) == Verdict::faster);
  CHECK(verdict_of(between(0.991, 1.009), 0.01) == Verdict::same);
  CHECK(verdict_of(between(0.999, 1.011), 0.01) == Verdict::unresolved);
  CHECK(verdict_of(between(0.989, 1.001), 0.01) == Verdict::unresolved);
}

TEST_CASE("measuring stops with a verdict, and never on a bare exclusion of one") {
  CHECK(is_settled(between(0.994, 1.006), 10, 0.01));
  CHECK_FALSE(is_settled(between(0.992, 1.008), 10, 0.01));
  CHECK(is_settled(between(1.012, 1.028), 10, 0.01));
  CHECK(is_settled(between(1.001, 1.009), 10, 0.01));
  CHECK_FALSE(is_settled(between(0.996, 1.012), 10, 0.01));
  CHECK_FALSE(is_settled(between(1.001, 1.017), 10, 0.01));
  CHECK_FALSE(is_settled(between(0.999, 1.001), 9, 0.01));
}

TEST_CASE("swapping the two sides mirrors the estimate, and a factor shifts it") {
  std::mt19937 random(1);
  std::cauchy_distribution noise(0.0, 0.05);
  for (std::size_t size = 2; size < 60; ++size) {
    std::vector<double> values(size);
    std::vector<double> changed;
    for (double& value : values) {
      value = noise(random);
      changed.push_back(0.25 - value);
    }
    const Interval a = interval(trimmed_mean(values));
    const Interval b = interval(trimmed_mean(changed));
    CHECK(b.centre == Approx(0.25 - a.centre));
    CHECK(*b.half_width == Approx(*a.half_width));
  }
}

TEST_CASE("rows from the same runs do not narrow a mean as separate runs do") {
  const Estimate row = trimmed_mean(std::vector<double>{0.1, 0.3, 0.2, 0.5, 0.0, 0.4, 0.25, 0.15});
  const std::vector<Estimate> four(4, row);
  CHECK(*interval(mean_of_dependent(four)).half_width == Approx(*interval(row).half_width));
  CHECK(*sum_of_independent(four).half_width / 4 < *interval(row).half_width / 2);
}

TEST_CASE("with layouts, the interval holds the spread between them") {
  std::vector<LogRatio> rounds;
  rounds.reserve(400);
  for (unsigned round = 0; round < 400; ++round) {
    rounds.push_back({.value = round % 4 * 0.01, .layout = round % 4});
  }
  for (const Estimator estimator : {Estimator::current, Estimator::format_3}) {
    const Interval found = interval(estimate_log_ratio(rounds, estimator));
    CHECK(found.centre == Approx(0.015));
    CHECK(*found.half_width > 3.5 * std::sqrt(0.0005 / 12)); // as for four values, and not 400
  }
}

} // namespace flagcost::stats
