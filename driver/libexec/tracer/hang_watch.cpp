#include "libexec/tracer/hang_watch.hpp"

#include "base/support/text.hpp"
#include "libexec/tracer/stopped_process.hpp"

#include <sys/time.h>

#include <csignal>

namespace flagcost::tracer {
namespace {

constexpr std::chrono::microseconds look_interval{500'000};

} // namespace

HangWatch::HangWatch(const fs::path& log, fs::path own_folder, double limit_seconds)
    : _longest_life_file(longest_life_beside(log)), _own_folder(std::move(own_folder)),
      _limit(limit_seconds) {
  struct sigaction interrupt{};
  interrupt.sa_handler = [](int) {};
  sigaction(SIGALRM, &interrupt, nullptr);
  const itimerval timer{{0, look_interval.count()}, {0, look_interval.count()}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

bool HangWatch::is_own_process(pid_t thread) const {
  if (status_of(thread, "Tgid") != thread) {
    return false;
  }
  const Strings maps = lines(try_read_file(fmt::format("/proc/{}/maps", thread)).value_or(""));
  return std::ranges::any_of(maps, [&](const std::string& line) {
    return contains(line, " r-xp ") && contains(line, _own_folder.native() + "/");
  });
}

// If one thread spins, the others mostly wait for it.
pid_t HangWatch::busiest_thread_of(pid_t process) const {
  for (const pid_t thread : std::views::keys(_started)) {
    if (status_of(thread, "Tgid") == process &&
        contains(try_read_file(fmt::format("/proc/{}/stat", thread)).value_or(""), ") R ")) {
      return thread;
    }
  }
  return process;
}

pid_t HangWatch::hanging_thread() {
  const Clock::time_point now = Clock::now();
  if (now - _last_look < look_interval / 2) {
    return 0;
  }
  _last_look = now;
  std::multimap<Clock::duration, pid_t> by_age;
  for (const auto& [thread, start] : _started) {
    if (now - start > std::min(_longest_life, _limit / 2) && is_own_process(thread)) {
      by_age.emplace(now - start, thread);
    }
  }
  const Clock::duration oldest = by_age.empty() ? Clock::duration() : by_age.rbegin()->first;
  if (oldest > _longest_life) {
    _longest_life = oldest;
    write_file(_longest_life_file, fmt::format("{}", _longest_life.count()));
  }
  if (oldest < _limit) {
    return 0;
  }
  // The oldest may only be waiting for a younger one. The others get their whole time again.
  const pid_t youngest =
      std::ranges::find_if(by_age, [&](auto& one) { return one.first > _limit / 2; })->second;
  std::ranges::fill(std::views::values(_started), now);
  return busiest_thread_of(youngest);
}

} // namespace flagcost::tracer
