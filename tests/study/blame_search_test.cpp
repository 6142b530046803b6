#include "helpers/helpers.hpp"
#include "study/blame/search.hpp"

#include <random>

namespace flagcost::test {
namespace {

Strings numbered_parts(std::size_t count) {
  return transformed(std::views::iota(std::size_t{0}, count), [](std::size_t number) {
    return std::string(1, static_cast<char>('a' + number));
  });
}

std::vector<Strings> random_causes(const Strings& parts, std::mt19937& random) {
  std::vector<Strings> causes(1 + random() % 4);
  for (Strings& cause : causes) {
    std::ranges::sample(parts, std::back_inserter(cause),
                        static_cast<std::ptrdiff_t>(1 + random() % 3), random);
  }
  return causes;
}

bool has_a_cause(const std::vector<Strings>& causes, const Strings& parts) {
  return std::ranges::any_of(causes,
                             [&](const Strings& cause) { return without(cause, parts).empty(); });
}

} // namespace

TEST_CASE("the parts that are blamed fail together, and none of them can be left out") {
  std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < 500; ++round) {
    const Strings parts = numbered_parts(1 + random() % 18);
    const auto causes = random_causes(parts, random);
    const auto fails = std::bind_front(has_a_cause, causes);
    const auto unsure = [&](const Strings& some) { return round % 2 == 0 && fails(some); };
    const Strings found = blame::parts_that_fail(parts, fails, unsure);
    REQUIRE(fails(found));
    for (const std::string& part : found) {
      REQUIRE_FALSE(fails(without(found, {part})));
    }
  }
}

TEST_CASE("one part among sixteen is found in five trials") {
  for (const std::string& culprit : numbered_parts(16)) {
    int trials = 0;
    const auto fails = [&](const Strings& some) {
      ++trials;
      return contains(some, culprit);
    };
    CHECK(blame::parts_that_fail(numbered_parts(16), fails, fails) == Strings{culprit});
    CHECK(trials <= 5);
  }
}

TEST_CASE("no fewer parts than those that are dropped would remove every cause") {
  std::mt19937 random(2); // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const Strings parts = numbered_parts(7);
  for (int round = 0; round < 200; ++round) {
    const auto causes = random_causes(parts, random);
    const Strings dropped = blame::fewest_to_drop(parts, causes);
    REQUIRE_FALSE(has_a_cause(causes, without(parts, dropped)));
    for (unsigned kept = 0; kept < 1U << parts.size(); ++kept) {
      const Strings subset = filtered(parts, [&](const std::string& part) {
        return (kept >> static_cast<unsigned>(part[0] - 'a') & 1U) != 0;
      });
      REQUIRE((subset.size() <= parts.size() - dropped.size() || has_a_cause(causes, subset)));
    }
  }
}

} // namespace flagcost::test
