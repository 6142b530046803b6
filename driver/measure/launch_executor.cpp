#include "measure/launch_executor.hpp"

#include "measure/loader_trace.hpp"
#include "measure/lockstep.hpp"
#include "measure/open_watch.hpp"

#include <deque>

namespace flagcost::measure {

LaunchExecutor::LaunchExecutor(const recipe::Workload& workload, Sites sites)
    : _sites(std::move(sites)), _reader(workload) {}

Attempt LaunchExecutor::run_alone(const RunRequest& request) {
  const Site& site = _sites.at(request.variant).at(request.layout);
  Trial trial(site, _reader);
  trial.set_up();
  std::optional<OpenWatch> watch;
  std::optional<LoaderTrace> trace;
  if (const auto files = std::exchange(_watched, std::nullopt)) {
    watch.emplace(*files);
    if (!site.workload->installed_in.empty()) {
      trace.emplace();
    }
  }
  trial.start_server(trace ? trace->environment() : Environment());
  if (const auto command = trial.command()) {
    const Outcome outcome = Process(*command).wait();
    if (watch) {
      _usage = {watch->opened(), trace ? trace->loaded() : std::vector<fs::path>()};
    }
    trial.read(outcome, outcome.wall_seconds);
  }
  return trial.finish();
}

std::vector<Attempt> LaunchExecutor::run_in_lockstep(const std::vector<RunRequest>& requests) {
  std::deque<Trial> trials;
  std::vector<Member> members;
  double whole_length = 0;
  for (const auto& request : requests) {
    Trial& trial = trials.emplace_back(_sites.at(request.variant).at(request.layout), _reader);
    trial.set_up();
    if (const auto command = trial.command()) {
      members.push_back({*command, request.relative_length});
      whole_length += request.relative_length;
    }
  }
  for (auto& member : members) { // the limit is on a run's own share of the time
    member.command.timeout_seconds *= whole_length / member.relative_length;
  }
  const std::vector<Outcome> outcomes = take_turns(members);
  std::vector<Attempt> attempts;
  auto outcome = outcomes.begin();
  for (auto& trial : trials) {
    if (trial.command()) {
      trial.read(*outcome, outcome->cpu_seconds);
      ++outcome;
    }
    attempts.push_back(trial.finish());
  }
  return attempts;
}

} // namespace flagcost::measure
