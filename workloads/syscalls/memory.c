// Fresh memory that is mapped, touched page by page, and given back.
#include "common/hash.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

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
