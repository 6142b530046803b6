// A seeded generator (SplitMix64), so that a workload's data exist only at run time.
#pragma once

#include <stdint.h>

typedef struct Random {
  uint64_t state;
} Random;

uint64_t random_next(Random* random);

// A number from `low` to `high`, both included.
int random_between(Random* random, int low, int high);
