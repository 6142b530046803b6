#include "base/support/error.hpp"
#include "base/support/parallel.hpp"
#include "helpers/helpers.hpp"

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

TEST_CASE("results are taken in order, few of them wait, and a failure ends the work") {
  std::atomic<std::size_t> made = 0;
  std::size_t taken = 0;
  bool is_orderly = true;
  const auto make = [&](std::size_t index) {
    std::this_thread::sleep_for(std::chrono::milliseconds(index == 0 ? 50 : 0));
    ++made;
    return index == 900 ? throw Error("stop") : index;
  };
  const auto take = [&](std::size_t index) {
    is_orderly = is_orderly && index == taken && made <= taken + 21;
    ++taken;
  };
  CHECK_THROWS_WITH(parallel_in_order(1000, 4, make, take), "stop");
  CHECK(is_orderly);
  CHECK(taken > 850);
  CHECK(taken <= 900);
}

} // namespace flagcost::test
