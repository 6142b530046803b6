#include "common/hash.h"
#include "common/random.h"
#include "generator/kinds.h"

#include <stdio.h>

// As in a language, a few short words are very common, and most are rare.
static uint64_t next_rank(Random* random) {
  const int bits = random_between(random, 1, 14);
  return (uint64_t)random_between(random, 1 << (bits - 1), (1 << bits) - 1);
}

// Returns its length.
static int put_word(uint64_t seed, uint64_t rank) {
  Random letters = {hash_number(seed, rank)};
  const int length = random_between(&letters, 2, rank < 64 ? 4 : 10);
  for (int i = 0; i < length; ++i) {
    putchar(i % 2 ? "aeeioouy"[random_between(&letters, 0, 7)]
                  : "bcdfghlmnnprsstt"[random_between(&letters, 0, 15)]);
  }
  return length;
}

void write_text(uint64_t seed, int64_t mebibytes) {
  Random random = {seed};
  uint64_t rank = 1;
  for (int64_t written = 0; written < mebibytes * 1024 * 1024; ++written) {
    // Every other word follows from the one before, which makes phrases recur.
    Random usual = {hash_mix(rank)};
    rank = next_rank(random_between(&random, 0, 1) ? &random : &usual);
    written += put_word(seed, rank);
    putchar(random_between(&random, 0, 11) ? ' ' : '\n');
  }
}
