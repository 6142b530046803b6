#include "measure/methods/gauge.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <thread>

namespace flagcost::measure {
namespace {

// A thread that asks for a short time slice gets the core as soon as it wakes, from Linux 6.12 on.
// Earlier kernels ignore the request, and favour a waking thread anyway. 0 restores the default.
void ask_for_time_slice(std::uint64_t nanoseconds) {
  struct { // sched_attr, for which older C libraries have neither the type nor the call
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
      attributes.policy == SCHED_OTHER) {
    attributes.runtime = nanoseconds;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
  }
}

// An interrupt between reading the two clocks would spoil a single try.
double measure_tick_seconds() {
  std::array<double, 5> tries{};
  for (double& tick_seconds : tries) {
    const Stopwatch clock;
    const std::uint64_t start = flagcost_ticks();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const auto ticks = static_cast<double>(flagcost_ticks() - start);
    tick_seconds = clock.seconds() / ticks;
  }
  std::ranges::sort(tries);
  return tries[1];
}

} // namespace

CoreVisit::CoreVisit(int cpu) {
  constexpr std::uint64_t shortest_time_slice = 100'000;
  sched_getaffinity(0, sizeof _former_cpus, &_former_cpus);
  cpu_set_t one{};
  CPU_SET(static_cast<std::size_t>(cpu), &one);
  sched_setaffinity(0, sizeof one, &one);
  prctl(PR_SET_TIMERSLACK, 1); // timers are otherwise up to 50 µs late
  ask_for_time_slice(shortest_time_slice);
}

CoreVisit::~CoreVisit() {
  ask_for_time_slice(0);
  prctl(PR_SET_TIMERSLACK, 0);
  sched_setaffinity(0, sizeof _former_cpus, &_former_cpus);
}

Gauge::Gauge(double least_quiet_width) : _scale(least_quiet_width) {
  static const double tick_seconds = measure_tick_seconds();
  _tick_seconds = tick_seconds;
}

void Gauge::calibrate() {
  constexpr std::size_t enough = 1024;
  while (_scale.readings() < enough) {
    interpret(flagcost_read_gauge());
  }
}

CoreReading Gauge::read() {
  flagcost_read_gauge(); // brings the loops back into the caches
  return interpret(flagcost_read_gauge());
}

CoreReading Gauge::interpret(const flagcost_reading& reading) {
  constexpr double cycles = FLAGCOST_CHAIN_CYCLES;
  constexpr double additions = FLAGCOST_ADDITIONS;
  const std::uint32_t chain = std::max(reading.chain, 1U);
  const double width = additions / cycles * chain / std::max(reading.additions, 1U);
  return {_scale.judge(width), cycles / seconds_of(chain) / 1e9};
}

double Gauge::wait_for(CoreState state, double most_seconds, double steady_seconds) {
  const Stopwatch clock;
  double spell_start = 0;
  // It takes two readings in a row to end a spell, because a single one may have been interrupted.
  for (int others = 0; spell_start < most_seconds &&
                       (others > 0 || clock.seconds() < spell_start + steady_seconds);) {
    others = interpret(flagcost_read_gauge()).state == state ? 0 : others + 1;
    spell_start = others > 1 ? clock.seconds() : spell_start;
  }
  return spell_start;
}

void StateTally::add_work(double seconds, const CoreReading& before, const CoreReading& after) {
  _work_seconds += seconds;
  for (const CoreReading& reading : {before, after}) {
    _quiet_work_seconds += reading.state == CoreState::quiet ? seconds / 2 : 0;
    _gigacycles += reading.gigahertz * seconds / 2;
  }
}

void StateTally::add_wait(double seconds, CoreState awaited) {
  _wait_seconds += seconds;
  _quiet_wait_seconds += awaited == CoreState::quiet ? 0 : seconds;
}

std::optional<GaugeRecord> StateTally::record(const Gauge& gauge) const {
  if (_work_seconds <= 0) {
    return std::nullopt;
  }
  const double quiet_seconds = _quiet_work_seconds + _quiet_wait_seconds;
  return GaugeRecord{.quiet_share = std::min(quiet_seconds / (_work_seconds + _wait_seconds), 1.0),
                     .load = std::max(1 - _quiet_work_seconds / _work_seconds, 0.0),
                     .best_width = gauge.best_width(),
                     .gigahertz = _gigacycles / _work_seconds,
                     .work_seconds = _work_seconds};
}

} // namespace flagcost::measure
