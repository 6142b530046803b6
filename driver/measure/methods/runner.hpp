#pragma once

#include "measure/methods/method.hpp"
#include "measure/methods/turns.hpp"
#include "measure/stats/loop_history.hpp"
#include "measure/stats/rounds.hpp"

#include <random>
#include <set>

namespace flagcost::measure {

// Receives each result as soon as it is known, so that the caller can store it at once.
struct Listener {
  std::function<void(const RunRecord& run, bool left_processes)> on_run;
  std::function<void(const std::string& variant, const Failure& failure)> on_failure;
  std::function<void(const std::string& variant, const std::string& note)> on_note;
  // A benchmark of a suite has failed, and others of the same run have not.
  std::function<void(const std::string& variant, const Metric& row, const Failure& failure)>
      on_row_failure;
};

enum class Pausing : std::uint8_t { allowed, forbidden };

// Makes the runs of one workload, and checks the output of each against its baseline's. A variant
// that fails is not run again, and a baseline that fails takes its variants with it. But if pausing
// or moving its code is to blame, it goes on without that.
class Runner {
public:
  // `earlier_runs` are those that a resumed study has made already.
  Runner(const Study& study, const Workload& workload, const std::vector<RunRecord>& earlier_runs,
         run::Executor& executor, Listener listener);
  // For the part of a suite that has this number. It shares the gauge and the earlier runs of the
  // runner for the whole suite.
  Runner(const Runner& whole, const Workload& part, unsigned number, run::Executor& executor,
         Listener listener);

  // Makes one run that is not counted. A variant's baseline must have had one before. Returns what
  // was seen of it, unless it failed.
  std::optional<run::Usage> warm_up(const std::string& variant,
                                    run::Watch watch = run::Watch::nothing);

  // Runs each variant once, in an order drawn from the study's seed, and returns whether all runs
  // were good. A variant whose code cannot be moved runs as it was built.
  bool round(const Strings& variants, const Method& method, Phase phase, unsigned layout);
  // The same for runs that are unbroken, and timed by the wall clock.
  void plain_round(const Strings& variants, unsigned layout);

  // Tries a method in a round that is not counted. If a run fails, the round is repeated. A failure
  // that comes again, or that pausing causes, shows that the method does not suit the workload, and
  // the answer is false. Any other is the variant's own, and ends that variant.
  bool passes_pilot(const Strings& variants, const Method& method);

  // Returns the timer for these requests, which run together. Their turns wait for the state of the
  // core that the study asks for, for up to about `wait_seconds` in all.
  run::Timer timer_for(const std::vector<run::RunRequest>& requests, Pausing pausing,
                       double wait_seconds);
  // The runs of a round must be timed alike, so one that may not be paused decides for all.
  Pausing pausing_for(const std::vector<run::RunRequest>& round) const;
  // Returns the CPU time that the latest runs of these requests took together.
  double seconds_for(const std::vector<run::RunRequest>& requests) const;
  // Returns the wall time of the variant's latest warm-up run, or 0 if it has had none.
  double usual_wall_seconds(const std::string& variant) const;
  run::Executor& executor() { return _executor; }
  Gauge& gauge() { return *_gauge; }

  // Holds the verdict of find_pausable. A variant without one is never paused.
  std::map<std::string, Objection> objections_to_pausing;
  Objection objection_to_overlap; // why no two runs may be under way at once
  // Returns what came of the variant's warm-up runs since this object was made.
  const std::vector<run::Attempt>& warm_ups_of(const std::string& variant) {
    return _warm_ups[variant];
  }

  // From now on the variant runs as it was built.
  void stop_moving(const std::string& variant, const std::string& reason);
  void give_up(const std::string& variant, const Failure& failure);
  bool has_failed(const std::string& variant) const { return _failed.contains(variant); }

  const Study& study() const { return _study; }
  const Workload& workload() const { return _workload; }
  const std::string& baseline_of(const std::string& variant) const {
    return _study.variant(variant).baseline;
  }
  const std::vector<RunRecord>& runs() const { return _runs; }
  // The result is valid until the next run.
  stats::Rounds rounds(Phase phase) const { return {_runs, _workload.name, phase}; }
  // Returns the CPU time of the variant's latest run, divided by that of its baseline's.
  double relative_length(const std::string& variant) const;

private:
  run::Attempt run_alone(run::RunRequest request, Phase phase);
  std::mt19937_64 random_for_round() const;
  std::vector<run::RunRequest> requests_for(const Strings& variants, unsigned layout) const;
  std::optional<Failure> check_output(const RunRecord& run, const run::Output& output);
  void blame(const RunRecord& run, const Failure& failure);
  bool excuse(const RunRecord& run, const Failure& failure, Pausing pausing);
  bool record(RunRecord run, const run::Attempt& attempt, Pausing pausing = Pausing::forbidden);
  std::optional<Failure> failure_of(const RunRecord& run, const run::Attempt& attempt);
  void read_slices(std::map<std::string, run::Attempt>& round);

  const Study& _study;
  const Workload& _workload;
  run::Executor& _executor;
  Listener _listener;
  std::shared_ptr<Gauge> _gauge;
  unsigned _part = 0;
  std::vector<RunRecord> _runs;
  unsigned _next_round = 0;
  // By baseline, and by whether its loops made the passes of a plain run.
  std::map<std::pair<std::string, bool>, run::Output> _first_outputs;
  std::map<std::string, double> _latest_cpu_seconds;          // by variant
  std::map<std::string, std::vector<run::Attempt>> _warm_ups; // by variant
  std::map<std::size_t, stats::LoopHistory> _loop_histories;  // by metric
  std::vector<std::pair<RunRecord, Failure>> _pilot_failures;
  std::set<std::string> _failed;
};

} // namespace flagcost::measure
