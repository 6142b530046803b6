// A library that is preloaded into programs that time themselves by the wall clock. Their clocks
// then stand still while flagcost has paused them. For one trial it also makes the clocks of CPU
// time run fast.

#include "base/support/clock_protocol.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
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

std::int64_t cpu_speed() {
  attach();
  return page && page->cpu_speed > 1 ? page->cpu_speed : 1;
}

// The clocks of other threads and processes have negative numbers.
bool is_cpu_clock(clockid_t clock) {
  return clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || clock < 0;
}

// A time that is not zero stays so, since zero turns a timer off.
timeval scaled(const timeval& time, std::int64_t times, std::int64_t parts) {
  constexpr std::int64_t million = 1'000'000;
  const std::int64_t micros = ((time.tv_sec * million + time.tv_usec) * times + parts - 1) / parts;
  return {micros / million, micros % million};
}

int read_clock(clockid_t clock, timespec* time) {
  if (const std::int64_t speed = cpu_speed(); speed > 1 && is_cpu_clock(clock)) {
    const std::int64_t now = real_nanoseconds(clock) * speed;
    *time = {now / billion, now % billion};
    return 0;
  }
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

extern "C" clock_t clock() {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * CLOCKS_PER_SEC + now.tv_nsec / 1000;
}

extern "C" int getrusage(int who, rusage* usage) {
  using namespace flagcost::paused_clock;
  const auto result = static_cast<int>(syscall(SYS_getrusage, who, usage));
  if (result == 0) {
    usage->ru_utime = scaled(usage->ru_utime, cpu_speed(), 1);
    usage->ru_stime = scaled(usage->ru_stime, cpu_speed(), 1);
  }
  return result;
}

extern "C" clock_t times(tms* spent) {
  const clock_t now = syscall(SYS_times, spent);
  if (spent) {
    spent->tms_utime *= flagcost::paused_clock::cpu_speed();
    spent->tms_stime *= flagcost::paused_clock::cpu_speed();
  }
  return now;
}

extern "C" int setitimer(int which, const itimerval* wanted, itimerval* earlier) {
  using namespace flagcost::paused_clock;
  itimerval sooner{};
  if (wanted && which != ITIMER_REAL && cpu_speed() > 1) {
    sooner = {scaled(wanted->it_interval, 1, cpu_speed()),
              scaled(wanted->it_value, 1, cpu_speed())};
    wanted = &sooner;
  }
  return static_cast<int>(syscall(SYS_setitimer, which, wanted, earlier));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
