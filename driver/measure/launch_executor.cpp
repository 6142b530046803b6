#include "measure/launch_executor.hpp"

#include "measure/lockstep.hpp"
#include "support/diagnostics.hpp"
#include "support/error.hpp"
#include "support/quantity.hpp"

#include <algorithm>
#include <deque>

namespace flagcost::measure {
namespace {

constexpr std::int64_t longest_output = std::int64_t{1} << 30U;

std::string requested_metrics(const recipe::Workload& workload) {
  Strings names;
  for (const auto& metric : workload.metrics) {
    if (metric.on_request) {
      names.push_back(metric.name);
    }
  }
  return join(names, " ");
}

std::string explain(const Command& command, const Outcome& outcome, bool in_scratch) {
  constexpr std::size_t tail = 8192;
  constexpr int not_found = 127;
  std::string reason = "the run " + describe(outcome);
  if (outcome.ending == Ending::too_much_output) {
    return reason + ", 1 GiB; have it write less, or to a file";
  }
  if (const std::string said = gist_of(read_tail(command.stderr_file, tail)); !said.empty()) {
    reason += ": " + said;
  }
  if (in_scratch && outcome.ending == Ending::exited && outcome.code == not_found) {
    reason += R"(; runs start in an empty folder, so name built programs as "$BUILD/program")";
  }
  return reason;
}

} // namespace

LaunchExecutor::LaunchExecutor(Setup setup) : _setup(std::move(setup)), _reader(*_setup.workload) {}

Command LaunchExecutor::command_for(const RunRequest& request,
                                    const TemporaryFolder& scratch) const {
  const recipe::Workload& workload = *_setup.workload;
  const fs::path& tree = _setup.trees.at(request.variant).at(request.layout);
  const fs::path empty = scratch / "run";
  fs::create_directory(empty);
  if (workload.run_in_build_folder) {
    _reader.remove_checked_files(tree);
  }
  // No variable's length depends on the variant: that would move the stack, and with it the time.
  return {.arguments = {"sh", "-ec", workload.run},
          .folder = workload.run_in_build_folder ? tree : empty,
          .environment = {{"BUILD", tree.string()},
                          {"SCRATCH", empty.string()},
                          {"TMPDIR", empty.string()},
                          {"CPUS", std::to_string(_setup.cpus.size())},
                          {"WITH", requested_metrics(workload)}},
          .stdout_file = scratch / "stdout",
          .stderr_file = scratch / "stderr",
          .timeout_seconds = _setup.timeout_seconds,
          .output_limit = longest_output,
          .cpus = _setup.cpus};
}

Attempt LaunchExecutor::judge(const Command& command, const Outcome& outcome,
                              double seconds) const {
  Attempt attempt{.wall_seconds = outcome.wall_seconds,
                  .cpu_seconds = outcome.cpu_seconds,
                  .peak_kib = outcome.peak_kib,
                  .survivors = outcome.survivors};
  if (outcome.ending == Ending::timed_out) {
    attempt.status = Status::timeout;
    attempt.reason =
        fmt::format("the run did not end within {}; raise --timeout if it is only slow",
                    format_duration(_setup.timeout_seconds));
  } else if (!succeeded(outcome)) {
    attempt.status = Status::run_failed;
    attempt.reason = explain(command, outcome, !_setup.workload->run_in_build_folder);
  } else {
    try {
      auto reading =
          _reader.read(command.stdout_file, command.stderr_file, command.folder, seconds);
      attempt.samples = std::move(reading.samples);
      attempt.output = std::move(reading.output);
    } catch (const Error& error) {
      attempt.status = Status::run_failed;
      attempt.reason = error.what();
    }
  }
  return attempt;
}

Attempt LaunchExecutor::run_alone(const RunRequest& request) {
  const TemporaryFolder scratch;
  const Command command = command_for(request, scratch);
  const Outcome outcome = Process(command).wait();
  return judge(command, outcome, outcome.wall_seconds);
}

std::vector<Attempt> LaunchExecutor::run_in_lockstep(const std::vector<RunRequest>& requests) {
  std::deque<TemporaryFolder> scratch;
  std::vector<Member> members;
  double whole_length = 0;
  for (const auto& request : requests) {
    members.push_back({command_for(request, scratch.emplace_back()), request.relative_length});
    whole_length += request.relative_length;
  }
  for (auto& member : members) { // the limit is on a run's own share of the time
    member.command.timeout_seconds *= whole_length / member.relative_length;
  }
  const std::vector<Outcome> outcomes = take_turns(members);
  std::vector<Attempt> attempts;
  attempts.reserve(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    attempts.push_back(judge(members[i].command, outcomes[i], outcomes[i].cpu_seconds));
  }
  return attempts;
}

} // namespace flagcost::measure
