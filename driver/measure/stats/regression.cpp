#include "measure/stats/regression.hpp"

#include "measure/stats/estimate.hpp"

#include <cmath>
#include <numeric>

namespace flagcost::stats {
namespace {

using Vector = std::vector<double>;

constexpr std::size_t enough_values = 5;

double dot(const Vector& one, const Vector& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

// What is known about the slopes, as a normal distribution.
struct Slopes {
  Vector means;
  std::vector<Vector> covariance;

  explicit Slopes(std::span<const Influence> influences)
      : means(transformed(influences, &Influence::likely_slope)),
        covariance(means.size(), Vector(means.size())) {
    for (std::size_t i = 0; i < means.size(); ++i) {
      covariance[i][i] = std::pow(influences[i].slope_doubt, 2);
    }
  }

  Vector covariance_with(const Vector& amounts) const {
    return transformed(covariance, std::bind_front(dot, amounts));
  }

  // This is Bayes' rule for one value, whose own noise has the given variance.
  void learn(const Vector& amounts, double value, double noise) {
    const Vector gains = covariance_with(amounts);
    const double variance = dot(amounts, gains) + noise;
    const double surprise = value - dot(amounts, means);
    for (std::size_t i = 0; i < means.size(); ++i) {
      means[i] += gains[i] * surprise / variance;
      for (std::size_t j = 0; j < means.size(); ++j) {
        covariance[i][j] -= gains[i] * gains[j] / variance;
      }
    }
  }
};

// Returns the values less their mean. A disturbed round is pulled in first, if there are enough to
// tell, or it would decide the slopes.
Vector centred(Vector values) {
  constexpr double outlier_deviations = 4;
  const double middle = median(values);
  const double reach =
      outlier_deviations *
      median(transformed(values, [&](double one) { return std::abs(one - middle); }));
  for (double& one : values) {
    one = values.size() < enough_values ? one : std::clamp(one, middle - reach, middle + reach);
  }
  const double mean = plain_mean(values).centre;
  return transformed(values, [&](double one) { return one - mean; });
}

} // namespace

Correction correction_for(std::span<const double> values, std::span<const Influence> influences) {
  constexpr double least_noise = 1e-12;
  const auto indices = std::views::iota(std::size_t{0}, values.size());
  const Vector centre =
      transformed(influences, [](const Influence& one) { return plain_mean(one.amounts).centre; });
  const auto amounts = transformed(indices, [&](std::size_t index) {
    return transformed(influences, [&](const Influence& one) { return one.amounts[index]; });
  });
  Slopes slopes(influences);
  double used_freedom = 0;
  // The noise is what the slopes leave, and the slopes depend on the noise. So each pass finds one
  // from the other. Few values get one pass, or the slopes would soon explain all their noise.
  for (int passes = values.size() < enough_values ? 1 : 4; passes > 0; --passes) {
    const Vector earlier = slopes.means;
    const Vector rests = centred(transformed(
        indices, [&](std::size_t index) { return values[index] - dot(amounts[index], earlier); }));
    const double freedom = std::max(static_cast<double>(values.size()) - 1 - used_freedom, 0.5);
    const double noise = std::max(dot(rests, rests) / freedom, least_noise);
    slopes = Slopes(influences);
    for (const std::size_t index : indices) {
      Vector offsets = amounts[index];
      std::ranges::transform(offsets, centre, offsets.begin(), std::minus());
      slopes.learn(offsets, rests[index] + dot(offsets, earlier), noise);
    }
    used_freedom = 0;
    for (std::size_t i = 0; i < influences.size(); ++i) {
      used_freedom += 1 - slopes.covariance[i][i] / std::pow(influences[i].slope_doubt, 2);
    }
  }
  return {.shifts =
              transformed(amounts, [&](const Vector& one) { return -dot(one, slopes.means); }),
          .variance = std::max(dot(centre, slopes.covariance_with(centre)), 0.0),
          .used_freedom = used_freedom};
}

} // namespace flagcost::stats
