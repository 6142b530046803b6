/* A program whose amount of work is known exactly. PASSES and TAG end up in data and not in code,
   so builds with other values have the same instructions at the same addresses. PLACEBO adds a
   function that never runs, and so moves the code as any flag does. SLICED makes the work a loop of
   flagcost.h, with PASSES counting the steps of one pass. */

#ifdef SLICED
#include <flagcost.h>
#endif
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#ifndef PASSES
#define PASSES 500
#endif
#ifndef TAG
#define TAG 1
#endif

enum { table_size = 16384, steps_per_pass = 60000 };

static volatile uint32_t settings[] = {PASSES, TAG, 2463534242U};
static uint32_t table[table_size];

#ifdef PLACEBO
__attribute__((used)) static void never_called(void) {
  __asm__(".fill 40, 1, 0x90");
}
#endif

static uint32_t take_steps(uint32_t state, uint32_t steps) {
  uint32_t sum = 0;
  for (uint32_t i = 0; i < steps; ++i) {
    state = state * 1664525U + 1013904223U;
    sum += table[(state >> 8U) % table_size] ^ i;
    table[(state >> 18U) % table_size] += state;
  }
  return sum;
}

#ifdef SLICED

int main(void) {
  static volatile uint32_t sum;
  while (flagcost_slice("work")) {
    sum = take_steps(sum + 1, 20 * settings[0]);
  }
  puts("done");
  return 0;
}

#else

/* Arithmetic, loads and stores, the same in every pass. */
static uint32_t one_pass(uint32_t state) {
  for (uint32_t i = 0; i < table_size; ++i) {
    table[i] = i * state;
  }
  return take_steps(state, steps_per_pass);
}

static double cpu_milliseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

int main(void) {
  const uint32_t expected = one_pass(settings[2]);
  const double start = cpu_milliseconds();
  for (uint32_t pass = 0; pass < settings[0]; ++pass) {
    if (one_pass(settings[2]) != expected) {
      fputs("two passes gave different sums\n", stderr);
      return 1;
    }
  }
  fprintf(stderr, "work: %.6f ms\n", cpu_milliseconds() - start);
  printf("checksum: %08x\n", (unsigned)expected);
  return 0;
}

#endif
