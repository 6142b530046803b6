// Hashes blocks of random bytes with three of xxHash's functions.
#include "common/arguments.h"
#include "common/cpu_clock.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"

#include <flagcost.h>
#include <xxhash.h>

// A pass hashes one block, which starts at any of the first bytes.
enum { BLOCK = 128 * 1024, STARTS = 64, PASSES = 2000 };

static uint64_t words[(BLOCK + STARTS) / sizeof(uint64_t)];

static const Program program = {.usage = "client --seed N [--scale F]"};

static const char* const names[] = {"XXH32", "XXH64", "XXH3"};

enum { ROWS = sizeof names / sizeof *names };

// A table of pointers would give the program its only indirect call, and one that gas cannot fence.
static uint64_t hash_block(int row, const char* block, uint64_t seed) {
  if (row == 0) {
    return XXH32(block, BLOCK, (XXH32_hash_t)seed);
  }
  return row == 1 ? XXH64(block, BLOCK, seed) : XXH3_64bits_withSeed(block, BLOCK, seed);
}

int main(int argc, char** argv) {
  const Arguments arguments = parse_arguments(&program, argc, argv);
  Random random = {arguments.seed};
  for (size_t i = 0; i < sizeof words / sizeof *words; ++i) {
    words[i] = random_next(&random);
  }

  const uint64_t wanted = (uint64_t)scaled(&arguments, PASSES);
  uint64_t checksum = 0;
  Row rows[ROWS];
  for (int i = 0; i < ROWS; ++i) {
    uint64_t passes = 0;
    const int64_t start = cpu_nanoseconds();
    for (; flagcost_slice_or(names[i], wanted); ++passes) {
      const char* block = (const char*)words + passes % STARTS;
      checksum = hash_number(checksum, hash_block(i, block, checksum));
    }
    const double elapsed = (double)(cpu_nanoseconds() - start);
    rows[i] = (Row){names[i], "GB/s", (double)(passes * BLOCK) / elapsed};
  }
  report(rows, ROWS, checksum);
  return 0;
}
