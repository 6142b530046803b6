#pragma once

#include "measure/executor.hpp"
#include "support/process.hpp"

namespace flagcost::measure {

// Where and how the scripts of one run are started.
struct Site {
  const recipe::Workload* workload = nullptr;
  fs::path tree;
  Environment environment;
  std::vector<int> cpus;
  double timeout_seconds = 0;
  std::vector<PrctlCall> prctl_calls;
};

// One run with the untimed steps around it, in a fresh scratch folder. The steps come in the order
// below, and each does nothing once one has failed. A full disk is not held against the build: it
// throws Error.
class Trial {
public:
  Trial(Site site, const OutputReader& reader);

  void set_up();
  // `more` is added to the environment of the server and of the timed command.
  void start_server(const Environment& more = {});
  // The one to time, or none after a failure.
  std::optional<Command> command() const;
  // `seconds` is the run's time.
  void read(const Outcome& outcome, double seconds);
  // Verifies the run's work, and stops the server.
  Attempt finish();

private:
  Command command_for(std::string_view step, const std::string& script) const;
  bool has_failed() const { return _attempt.status != Status::ok; }
  void give_up(Status status, const std::string& reason);
  void judge(std::string_view step, const Command& command, const Outcome& outcome);
  void judge_disk(const Command& command, bool failed);
  bool server_answers() const;
  void await_server();
  void stop_server();

  Site _site;
  const OutputReader& _reader;
  TemporaryFolder _scratch;
  fs::path _folder; // where the scripts start
  Environment _more;
  Attempt _attempt;
  std::optional<Process> _server; // after the folder, so that it ends before that is removed
};

} // namespace flagcost::measure
