#include "measure/stats/regression.hpp"

#include "helpers/catch.hpp"

#include <random>

namespace flagcost::stats {

TEST_CASE("exact data give up their slopes, and the correction leaves the value at zero") {
  std::mt19937_64 random(GENERATE(range(1U, 30U)));
  std::uniform_real_distribution uniform;
  const std::array slopes{uniform(random) - 0.5, uniform(random) - 0.5};
  std::array influences{Influence{.slope_doubt = 0.4}, Influence{.slope_doubt = 0.4}};
  std::vector<double> values(20, 2);
  for (double& value : values) {
    for (std::size_t which = 0; which < 2; ++which) {
      value += slopes.at(which) * influences.at(which).amounts.emplace_back(uniform(random));
    }
  }
  const Correction correction = correction_for(values, influences);
  for (std::size_t index = 0; index < values.size(); ++index) {
    CHECK(values[index] + correction.shifts[index] == Approx(2).margin(0.001));
  }
  CHECK(correction.variance < 1e-6);
}

TEST_CASE("an influence that never varies keeps all its doubt") {
  const std::array influences{Influence{.amounts = {0.5, 0.5, 0.5}, .slope_doubt = 0.4}};
  const Correction correction = correction_for(std::vector{1.0, 1.1, 0.9}, influences);
  CHECK(correction.shifts == std::vector{0.0, 0.0, 0.0});
  CHECK(correction.variance == Approx(0.2 * 0.2));
}

} // namespace flagcost::stats
