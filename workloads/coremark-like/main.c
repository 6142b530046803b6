// Lists, matrices, a state machine and a CRC on data that fit in the L1 cache. These are the kinds
// of work that CoreMark has, but this is another program, and it gives no CoreMark score.
#include "common/arguments.h"
#include "common/cpu_clock.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"
#include "coremark-like/check.h"
#include "coremark-like/iteration.h"

#include <flagcost.h>

enum { ITERATIONS = 3000 };

static const Program program = {
    .usage = "coremark-like --seed N [--scale F]\nThis program gives no CoreMark score.",
};

int main(int argc, char** argv) {
  const Arguments arguments = parse_arguments(&program, argc, argv);
  Data data;
  generate_data(&data, arguments.seed);

  const uint16_t first_result = run_iteration(&data, 0);

  // Each iteration has another salt, so that the branch predictor cannot learn its way.
  Random random = {hash_mix(arguments.seed)};
  const uint64_t wanted = (uint64_t)scaled(&arguments, ITERATIONS);
  uint64_t iterations = 0;
  uint64_t checksum = 0;
  const int64_t start = cpu_nanoseconds();
  for (; flagcost_slice_or("iterations", wanted); ++iterations) {
    checksum = hash_number(checksum, run_iteration(&data, (uint16_t)random_next(&random)));
  }
  const int64_t elapsed = cpu_nanoseconds() - start;

  require(run_iteration(&data, 0) == first_result, "the same iteration gave two different results");
  check_work(&data, arguments.seed);
  const Row row = {"iterations", "iterations/s", 1e9 * (double)iterations / (double)elapsed};
  report(&row, 1, checksum);
  return 0;
}
