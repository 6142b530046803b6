// Memory that is obtained, written to and given back: fresh pages, and small chunks of the heap.
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAGES = 16 };

static int64_t page_faults(void) {
  struct rusage usage = {0};
  require_call(getrusage(RUSAGE_SELF, &usage) == 0, "getrusage");
  return usage.ru_minflt;
}

uint64_t run_mmap(uint64_t seed, Loop* loop) {
  const size_t page_words = (size_t)sysconf(_SC_PAGESIZE) / sizeof(uint64_t);
  const size_t size = PAGES * page_words * sizeof(uint64_t);
  uint64_t token = seed;
  const int64_t faults_before = page_faults();
  while (next_pass(loop)) {
    void* mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require_call(mapping != MAP_FAILED, "mmap");
    // One fault could otherwise bring in several pages. A kernel without huge pages refuses this.
    madvise(mapping, size, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < PAGES; ++page) {
      // Writing first takes one fault; reading first would take two.
      volatile uint64_t* words = (uint64_t*)mapping + page * page_words;
      words[0] = token;
      require(words[1] == 0, "a fresh page is not empty");
      token = hash_mix(words[0] + 1);
    }
    require_call(munmap(mapping, size) == 0, "munmap");
  }
  require(page_faults() - faults_before >= (int64_t)loop->passes * PAGES,
          "not every page took a fault");
  return token;
}

uint64_t run_malloc(uint64_t seed, Loop* loop) {
  static volatile uint32_t* chunks[CHUNKS]; // Volatile, or the compiler may leave out the calls.
  Random random = {seed};
  uint64_t digest = 0;
  while (next_pass(loop)) {
    const uint32_t first = (uint32_t)random_next(&random);
    for (uint32_t i = 0; i < CHUNKS; ++i) {
      chunks[i] = malloc(sizeof(uint32_t) * (1 + (first + i) % 32));
      require_call(chunks[i] != NULL, "malloc");
      *chunks[i] = first + i;
    }
    for (uint32_t i = 0; i < CHUNKS; ++i) {
      require(*chunks[i] == first + i, "a chunk lost what was written to it");
      free((void*)chunks[i]);
    }
    digest = hash_number(digest, first);
  }
  return digest;
}
