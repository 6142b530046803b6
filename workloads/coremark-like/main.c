// Lists, matrices, a state machine and a CRC on data that fit in the L1 cache. These are the kinds
// of work that CoreMark has, but this is another program, and it gives no CoreMark score.
#include "common/arguments.h"
#include "common/cpu_clock.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"
#include "coremark-like/check.h"
#include "coremark-like/iteration.h"

enum { ITERATIONS = 3000, SALTS = 16 };

static const Program program = {
    .usage = "coremark-like --seed N [--scale F]\nThis program gives no CoreMark score.",
};

int main(int argc, char** argv) {
  const Arguments arguments = parse_arguments(&program, argc, argv);
  Data data;
  generate_data(&data, arguments.seed);

  // The warm-up also yields the result that each timed iteration must repeat.
  Random random = {hash_mix(arguments.seed)};
  uint16_t salts[SALTS];
  uint16_t expected[SALTS];
  for (int i = 0; i < SALTS; ++i) {
    salts[i] = (uint16_t)random_next(&random);
    expected[i] = run_iteration(&data, salts[i]);
  }

  const int64_t iterations = scaled(&arguments, ITERATIONS);
  uint64_t checksum = hash_bytes(0, expected, sizeof expected);
  int64_t mismatches = 0;
  const int64_t start = cpu_nanoseconds();
  for (int64_t i = 0; i < iterations; ++i) {
    const uint16_t crc = run_iteration(&data, salts[i % SALTS]);
    mismatches += crc != expected[i % SALTS];
    checksum = hash_number(checksum, crc);
  }
  const int64_t elapsed = cpu_nanoseconds() - start;

  require(mismatches == 0, "the same iteration gave two different results");
  check_work(&data, arguments.seed);
  const Row row = {"iterations", "iterations/s", 1e9 * (double)iterations / (double)elapsed};
  report(&row, 1, checksum);
  return 0;
}
