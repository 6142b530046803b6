#pragma once

#include "base/support/progress.hpp"
#include "measure/stats/gauge_scale.hpp"

#include <flagcost.h>
#include <sched.h>

#include <vector>

namespace flagcost::measure {

// Keeps this thread on the core that runs are measured on while it exists, because the gauge reads
// the core that it runs on. A process that is started meanwhile inherits that.
class CoreVisit {
public:
  explicit CoreVisit(int cpu);
  CoreVisit(const CoreVisit&) = delete;
  CoreVisit& operator=(const CoreVisit&) = delete;
  ~CoreVisit();

private:
  cpu_set_t _former_cpus{};
};

// What one reading says of the core.
struct CoreReading {
  CoreState state = CoreState::mixed;
  double gigahertz = 0;
};

// Reads the state of a core with the loops of flagcost.h.
class Gauge {
public:
  explicit Gauge(double least_quiet_width);

  // Makes enough readings on this core for a faulty one not to set the scale.
  void calibrate();
  CoreReading read();
  // Interprets a reading that a measured program made.
  CoreReading interpret(const flagcost_reading& reading);

  // Reads until the core has been in this state for `steady_seconds`, or the time is over. Returns
  // the time that it waited before that spell began.
  double wait_for(CoreState state, double most_seconds, double steady_seconds);

  double seconds_of(std::uint64_t ticks) const {
    return static_cast<double>(ticks) * _tick_seconds;
  }
  double best_width() const { return _scale.best_width(); }
  double interrupted_share() const { return _scale.interrupted_share(); }

private:
  stats::GaugeScale _scale;
  double _tick_seconds;
};

// Adds up the time that a run spent in each state of the core.
class StateTally {
public:
  // The run worked for this long between two readings.
  void add_work(double seconds, const CoreReading& before, const CoreReading& after);
  // It was held back for this long, until the core would be in this state.
  void add_wait(double seconds, CoreState awaited);

  // Returns nothing if no work was seen.
  std::optional<GaugeRecord> record(const Gauge& gauge) const;

private:
  double _work_seconds = 0;
  double _quiet_work_seconds = 0;
  double _gigacycles = 0;

  double _wait_seconds = 0;
  double _quiet_wait_seconds = 0;
};

} // namespace flagcost::measure
