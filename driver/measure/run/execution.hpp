#pragma once

#include "base/support/file_watch.hpp"
#include "measure/run/context.hpp"
#include "measure/run/executor.hpp"
#include "measure/run/thread_watch.hpp"

namespace flagcost::run {

// One run with the untimed steps around it, in a fresh scratch folder. Call set_up() and start(),
// run the command that it returns, pass the outcome to read(), and call finish().
class Execution {
public:
  // They are null unless files are to be watched.
  struct Watches {
    const FileWatch* run = nullptr;   // for the run and its server
    const FileWatch* other = nullptr; // for the other steps
  };

  Execution(Context context, const OutputReader& reader, Watches watches);

  void set_up();
  // Starts the server. Returns the command to time, unless a step has failed.
  std::optional<Command> start(bool counts_threads);
  // Takes the metrics and the checked output from what the timed command left.
  void read(const TimedOutcome& timed);
  // Runs the workload's own check, and stops the server.
  Attempt finish();
  // Kills the server of an execution that does not get to its end.
  void end_server() { _server.reset(); }

  bool has_failed() const { return _attempt.failure.has_value(); }
  const fs::path& scratch_folder() const { return _scratch.path(); }
  fs::path report_file() const { return _scratch / "report"; } // of a suite
  // The files that hold what the steps have printed, if anything.
  std::vector<fs::path> printed_files() const;

private:
  enum class Step : std::uint8_t { set_up, server, ready_check, run, verification };
  friend constexpr auto enum_names(Step /*type*/) {
    return std::array{"set-up", "server", "ready-check", "run", "verification"};
  }

  fs::path stdout_of(Step step) const { return _scratch / fmt::format("{}.out", name_of(step)); }
  fs::path stderr_of(Step step) const { return _scratch / fmt::format("{}.err", name_of(step)); }
  double limit_for(Step step) const {
    return step == Step::run ? _context.run_timeout_seconds : _context.timeout_seconds;
  }
  std::optional<std::string> read_output(const TimedOutcome& timed);
  bool is_failure_of_rows() const;
  std::string with_error_excerpt(const std::string& reason, Step step) const;
  Command command_for(Step step, const std::string& script) const;
  Outcome run_untimed(Step step, const std::string& script);
  void check_outcome(Step step, const Outcome& outcome);
  void check_disk(Step step);
  bool server_answers();
  void start_server();
  void stop_server();

  Context _context;
  const Workload& _workload;
  const OutputReader& _reader;
  TemporaryFolder _scratch;
  fs::path _folder; // where the scripts start
  Watches _watches;
  std::optional<ThreadWatch> _thread_watch;

  Attempt _attempt;
  std::optional<Process> _server; // comes last, so that it ends before its folders are removed
};

} // namespace flagcost::run
