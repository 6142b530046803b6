#include "helpers/helpers.hpp"
#include "study/explain/sampler.hpp"

namespace flagcost::test {

TEST_CASE("stolen time is charged to neither the kernel nor the program") {
  explain::Recording recording{.events = {{.seconds = 1}, {.seconds = 3}}, .seconds = 10};

  recording.limit_to(12);
  CHECK(recording.seconds == 10);

  recording.limit_to(5); // long thefts leave no samples
  CHECK(recording.seconds == 5);
  CHECK(recording.events.at(1).seconds == 3);

  recording.limit_to(2); // short ones lie between two samples
  CHECK(recording.seconds == 2);
  CHECK(recording.events.at(0).seconds == 0.5);
  CHECK(recording.events.at(1).seconds == 1.5);
}

} // namespace flagcost::test
