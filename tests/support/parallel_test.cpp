#include "helpers/helpers.hpp"
#include "support/error.hpp"
#include "support/parallel.hpp"

namespace flagcost::test {

TEST_CASE("parallel work covers every index once, with one state per thread") {
  std::vector<std::atomic<int>> calls(1000);
  std::atomic<int> states = 0;
  parallel_for_with_state(calls.size(), 4, [&] {
    ++states;
    return [&](std::size_t index) { ++calls[index]; };
  });
  CHECK(std::ranges::all_of(calls, [](const auto& count) { return count == 1; }));
  CHECK(states == 4);
}

TEST_CASE("an exception in parallel work reaches the caller") {
  const auto work = [](std::size_t index) {
    if (index == 70) {
      fail("seventy");
    }
  };
  CHECK_THROWS_WITH(parallel_for(100, GENERATE(1U, 4U), work), "seventy");
}

} // namespace flagcost::test
