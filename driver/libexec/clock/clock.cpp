// A library that is preloaded into programs that time themselves by the wall clock. Their clocks
// then stand still while flagcost has paused them.

#include "base/support/clock_protocol.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/time.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

namespace flagcost::paused_clock {
namespace {

constexpr std::int64_t billion = 1'000'000'000;

Page* page = nullptr;
bool is_in_other_group = false;
int (*real_clock_gettime)(clockid_t, timespec*) = nullptr;

// Another library's constructor may read the clock before this one has run.
[[gnu::constructor]] void attach() {
  if (real_clock_gettime) {
    return;
  }
  real_clock_gettime =
      reinterpret_cast<decltype(real_clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  const char* path = std::getenv(file_variable);
  if (const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1; file >= 0) {
    void* mapping = mmap(nullptr, sizeof(Page), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    page = mapping == MAP_FAILED ? nullptr : static_cast<Page*>(mapping);
    close(file);
  }
  if (int group = 0; page && !page->group.compare_exchange_strong(group, getpgrp())) {
    is_in_other_group = group != getpgrp();
  }
}

std::int64_t real_nanoseconds(clockid_t clock) {
  timespec time{};
  real_clock_gettime(clock, &time);
  return time.tv_sec * billion + time.tv_nsec;
}

int read_clock(clockid_t clock, timespec* time) {
  attach();
  // The coarse clocks are left alone: they move in ticks that are longer than a turn.
  if (!page || (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC &&
                clock != CLOCK_MONOTONIC_RAW && clock != CLOCK_BOOTTIME)) {
    return real_clock_gettime(clock, time);
  }
  if (__libc_single_threaded == 0 || is_in_other_group) {
    page->is_unsound = true;
  }
  // A pause between reading the clock and reading the pauses would make the clock jump.
  std::int64_t now = 0;
  for (std::int64_t paused = -1; paused != page->paused_nanoseconds;) {
    paused = page->paused_nanoseconds;
    now = real_nanoseconds(clock) - paused;
  }
  *time = {now / billion, now % billion};
  return 0;
}

} // namespace
} // namespace flagcost::paused_clock

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" int clock_gettime(clockid_t clock, timespec* time) {
  return flagcost::paused_clock::read_clock(clock, time);
}

extern "C" int timespec_get(timespec* time, int base) {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

// It has another name here, because libc declares that `time` is never null, and yet allows it.
extern "C" int time_of_day(timeval* time, struct timezone* zone) asm("gettimeofday");
extern "C" int time_of_day(timeval* time, struct timezone* zone) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  if (time) {
    *time = {now.tv_sec, now.tv_nsec / 1000};
  }
  if (zone) {
    *zone = {};
  }
  return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
