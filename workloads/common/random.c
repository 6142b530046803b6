#include "common/random.h"

#include "common/hash.h"

uint64_t random_next(Random* random) {
  random->state += 0x9e3779b97f4a7c15U;
  return hash_mix(random->state);
}

int random_between(Random* random, int low, int high) {
  const uint64_t choices = (uint64_t)((int64_t)high - low + 1);
  return low + (int)(((random_next(random) >> 32) * choices) >> 32);
}
