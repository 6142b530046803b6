#pragma once

#include "measure/run/executor.hpp"

#include <flagcost.h>

namespace flagcost::measure {

// A running command whose loops of flagcost.h make their passes only when they are told to. It
// starts paused. Between the calls below it sleeps, so several can share a core.
class SlicedProgram {
public:
  explicit SlicedProgram(Command command);

  // Starts it, or ends the loop in which it waits, and lets it run up to its next loop.
  void go_on();
  // The name of the loop in which it waits, or nothing if it has ended.
  const std::optional<std::string>& loop() const { return _loop; }
  // The passes that this loop makes outside flagcost, or 0 if its copy of the header does not say.
  std::uint64_t own_passes() const { return _own_passes; }
  // Has it make some slices, and returns its report. Returns null if it ends instead.
  const flagcost_report* take_turn(flagcost_turn turn);

  // Ends the command, with this as the reason.
  void abandon(std::string reason);
  // It must have ended. The wall time leaves out the time in which it slept.
  run::TimedOutcome outcome() const;

private:
  // Lets it go on, with a turn or else from its start, and waits until it sleeps again.
  bool await_report(const flagcost_turn* turn);

  TemporaryFolder _channel;
  Descriptor _reports;
  Descriptor _turns;
  double _timeout_seconds;
  double _awake_seconds = 0;
  bool _has_started = false;
  std::optional<std::string> _loop;
  std::uint64_t _own_passes = 0;
  flagcost_report _report{};
  run::TimedOutcome _outcome;
  std::optional<Process> _process; // comes last, so that it ends before its channel is removed
};

// A loop that is no row runs as briefly as outside flagcost.
constexpr std::uint64_t passes_of_other_loops = 10;

// Adds the slices of each metric to an outcome, which fails if a metric has none.
run::TimedOutcome with_slices(run::TimedOutcome timed, std::vector<std::vector<Slice>> slices,
                              const std::vector<Metric>& metrics);

// The failure of a run that never reached the loop of one of its rows.
Failure missing_loop(const std::string& name);

} // namespace flagcost::measure
