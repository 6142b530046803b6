#pragma once

#include "base/support/incident.hpp"
#include "base/support/process.hpp"
#include "measure/run/output.hpp"
#include "measure/run/traces.hpp"

namespace flagcost::run {

// What is watched during a run. A run in which anything is watched must not be counted.
enum class Watch : std::uint8_t { nothing, threads, files };

struct RunRequest {
  std::string variant;
  unsigned layout = 0;
  double relative_length = 1; // how long it is expected to take, if its baseline takes 1
  Watch watch = Watch::nothing;
  bool is_plain = false; // a suite then gives each benchmark more time
};

// The files and cores that a run and its server used. The set-up and the output check do not count.
struct Usage {
  std::vector<fs::path> opened;          // the files that were opened for reading, or run
  std::vector<fs::path> started;         // those that it asked the kernel to run
  std::vector<fs::path> loaded;          // those that were run or mapped as code
  std::vector<fs::path> loaded_by_build; // those of them that the build's own executables loaded
  std::vector<fs::path> self_reading;    // the programs that opened their own file
  std::vector<fs::path> hosts;           // the programs from elsewhere that loaded the build's code
  std::vector<fs::path> given_variables; // the programs that started with the variant's variables
  std::vector<fs::path> without_variables; // the build's programs that started without them
  // These two include the set-up and the output check. The first has all that was asked for as it
  // was found, and says whether its content was read.
  std::map<fs::path, bool> asked_for;
  std::vector<fs::path> written_in_tree;
  std::vector<fs::path> replaced_code; // the build's files that were written anew, and loaded
  Traces traces;
  unsigned busy_threads = 0; // how many wanted a core at once, or 0 if that is not known
  unsigned cores = 0;        // how many the run had

  // Adds the files of another run.
  void add(const Usage& more);
};

// What a timer saw of a run, beside its time.
struct Observations {
  std::optional<GaugeRecord> gauge;
  std::optional<double> stolen_seconds;   // from the run's core, if a hypervisor ever steals any
  std::vector<std::vector<Slice>> slices; // by metric, if the workload is sliced
  bool was_paused = false;
  double loop_seconds = 0; // of all its loops, in a plain run
};

// What came of one run.
struct Attempt {
  std::optional<Failure> failure;
  bool is_refused = false; // its runs would not start alike, so the build must not run again
  Outcome outcome; // with a server, it includes the server's CPU time and has its peak memory
  Reading reading;
  Usage used; // is filled in as far as it was watched
  Observations observed;
  std::vector<Incident> incidents; // of a run whose files were watched
  std::string last_errors;         // the end of the standard error of a step that has failed
};

// A run whose set-up is done, so that only its timed command is left to start.
struct ReadyRun {
  Command command;
  double relative_length = 1;
  fs::path report; // of a suite, which adds lines to it as it goes from benchmark to benchmark
};

struct TimedOutcome {
  Outcome outcome;
  double seconds = 0; // the value for a metric that is the run's time
  Observations observed;
  std::optional<Failure> failure; // a fault that the outcome does not show
};

// Runs the commands to their end and returns their outcomes in the same order. How it interleaves
// and times them is what tells one measuring method from another. The list may be empty.
using Timer = std::function<std::vector<TimedOutcome>(const std::vector<ReadyRun>&)>;

// The timer that runs one command after the other, and takes the wall time of each.
std::vector<TimedOutcome> time_by_wall_clock(const std::vector<ReadyRun>& runs);

// Runs the builds of one workload. Tests of scheduling use an executor that starts no process.
class Executor {
public:
  virtual ~Executor() = default;

  // Sets all the runs up, has `timer` run them, reads what each left, and puts back the files that
  // they changed in their trees, as far as a watched run has shown those. A run that fails is an
  // attempt with a failure. A full disk is not held against a build, so it throws DiskFull.
  virtual std::vector<Attempt> run(const std::vector<RunRequest>& requests, const Timer& timer) = 0;

  // Whether the variant has other layouts than 0.
  virtual bool can_move(const std::string& variant) const = 0;
  // From now on it has none.
  virtual void stop_moving(const std::string& variant) = 0;
  // Makes the layouts from 1 to `count` ready, for those of the variants that can move. Returns
  // why that failed, by variant.
  virtual std::map<std::string, std::string> make_layouts(const Strings& variants,
                                                          unsigned count) = 0;

  // Whether another process wants the core on which runs are measured. It takes a moment to tell.
  virtual bool is_core_taken() const = 0;
};

} // namespace flagcost::run
