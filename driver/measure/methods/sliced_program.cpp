#include "measure/methods/sliced_program.hpp"

#include "base/support/progress.hpp"

#include <sys/stat.h>

namespace flagcost::measure {
namespace {

using namespace std::chrono_literals;

// Opening a FIFO for both directions never waits for the other side.
Descriptor make_fifo(const fs::path& path) {
  if (mkfifo(path.c_str(), S_IRUSR | S_IWUSR) != 0) {
    fail("cannot make the FIFO {}: {}; set TMPDIR to a folder that can hold one", path.string(),
         std::strerror(errno));
  }
  return open_file(path, O_RDWR | O_NONBLOCK);
}

} // namespace

SlicedProgram::SlicedProgram(Command command)
    : _reports(make_fifo(_channel / "reports")), _turns(make_fifo(_channel / "turns")),
      // The launcher would count the turns of the other programs too.
      _timeout_seconds(std::exchange(command.timeout_seconds, 0)) {
  command.environment[FLAGCOST_CHANNEL] = _channel.path().string();
  command.start_paused = true;
  _process.emplace(command);
}

bool SlicedProgram::await_report(const flagcost_turn* turn) {
  const Stopwatch clock;
  if (!turn) {
    _process->resume();
  } else if (write(_turns.get(), turn, sizeof *turn) < 0) {
    fail("cannot write to {}: {}", (_channel / "turns").string(), std::strerror(errno));
  }
  std::optional<Outcome> ended;
  while (!(ended = _process->wait_for(100ms, _reports)) &&
         read(_reports.get(), &_report, sizeof _report) != sizeof _report) {
    if (_timeout_seconds > 0 && _awake_seconds + clock.seconds() > _timeout_seconds) {
      ended = _process->stop(0us);
      ended->ending = Ending::timed_out;
      break;
    }
  }
  _awake_seconds += clock.seconds();
  if (ended) {
    _outcome.outcome = *ended;
    _loop.reset();
  }
  return !ended;
}

void SlicedProgram::go_on() {
  const flagcost_turn end{};
  const bool is_running = std::exchange(_has_started, true);
  if ((_loop || !is_running) && await_report(is_running ? &end : nullptr)) {
    _loop.emplace(_report.name, strnlen(_report.name, sizeof _report.name));
    _own_passes = _report.ticks[0];
  }
}

const flagcost_report* SlicedProgram::take_turn(flagcost_turn turn) {
  if (!_loop) {
    return nullptr;
  }
  const std::string name = *_loop;
  if (await_report(&turn) && _report.slices == turn.slices) {
    return &_report;
  }
  abandon(fmt::format("the loop '{}' was left early, or another began inside it; run one loop at a "
                      "time, until flagcost_slice returns 0",
                      name));
  return nullptr;
}

void SlicedProgram::abandon(std::string reason) {
  if (_loop) {
    _outcome.outcome = _process->stop(0us);
    _outcome.outcome.ending = Ending::cancelled;
    _loop.reset();
  }
  _outcome.failure = {Status::run_failed, std::move(reason)};
}

run::TimedOutcome SlicedProgram::outcome() const {
  run::TimedOutcome timed = _outcome;
  timed.seconds = timed.outcome.wall_seconds = _awake_seconds;
  return timed;
}

run::TimedOutcome with_slices(run::TimedOutcome timed, std::vector<std::vector<Slice>> slices,
                              const std::vector<Metric>& metrics) {
  for (std::size_t metric = 0; metric < metrics.size() && !timed.failure; ++metric) {
    if (slices[metric].empty()) {
      timed.failure = missing_loop(metrics[metric].name);
    }
  }
  timed.observed.slices = std::move(slices);
  return timed;
}

Failure missing_loop(const std::string& name) {
  return {
      Status::run_failed,
      fmt::format("the run had no loop '{}'; have it call flagcost_slice with that name", name)};
}

} // namespace flagcost::measure
