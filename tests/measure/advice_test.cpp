#include "measure/methods/advice.hpp"

#include "helpers/catch.hpp"

namespace flagcost::measure {

TEST_CASE("a longer time is advised only if someone would wait for it") {
  CHECK_THAT(remedy_for({.seconds = 30, .widest = 0.02}, {}), Catch::Contains("--max-time 3m"));
  const std::string whole = remedy_for({.seconds = 30, .widest = 0.2}, {});
  CHECK_THAT(whole,
             Catch::Contains("flagcost.h") && Catch::Contains("--precision 4.6% --max-time 10m"));
  const std::string sliced =
      remedy_for({.seconds = 600, .widest = 0.2, .lacks_state = true, .has_short_runs = true}, {});
  CHECK_THAT(sliced, Catch::Contains("--cpu") && !Catch::Contains("flagcost.h") &&
                         !Catch::Contains("--max-time"));
}

} // namespace flagcost::measure
