#include "measure/methods/paused_clock.hpp"
#include "measure/methods/turns.hpp"

#include <fcntl.h>

#include <cmath>
#include <deque>

namespace flagcost::measure {
namespace {

constexpr double shortest_turn_seconds = 250e-6;
constexpr double longest_paused = 50; // times as long as usual

// Counts the lines of a file that another process may be writing. An empty path has none.
class GrowingFile {
public:
  explicit GrowingFile(fs::path path = {}) : _path(std::move(path)) {}

  std::ptrdiff_t lines() const { return _lines; }

  void read_on() {
    if (!_file && !_path.empty()) {
      _file = Descriptor(open(_path.c_str(), O_RDONLY | O_CLOEXEC));
    }
    std::array<char, 4096> block; // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (ssize_t size = 0; _file && (size = read(_file.get(), block.data(), block.size())) > 0;) {
      _lines += std::count(block.begin(), block.begin() + size, '\n');
    }
  }

private:
  fs::path _path;
  Descriptor _file;
  std::ptrdiff_t _lines = 0;
};

// This thread shares the runs' core, and sleeps during each turn. When it wakes, the kernel takes
// the core from the run. So a signal is needed only to keep a run from going on after that.
class Relay {
public:
  Relay(Gauge& gauge, const TimedTurns& turns)
      : _gauge(gauge), _turns(turns), _wait_left(turns.wait_seconds / 2) {}

  std::vector<run::TimedOutcome> run(const std::vector<run::ReadyRun>& runs) {
    double whole_length = 0;
    for (const auto& ready : runs) {
      whole_length += ready.relative_length;
    }
    std::deque<Player*> queue;
    for (const auto& ready : runs) {
      queue.push_back(&add_player(ready, whole_length / ready.relative_length));
    }

    const CoreVisit visit(runs.front().command.cpus.back());
    _gauge.calibrate();
    _reading = _gauge.read();
    for (; !queue.empty(); queue.pop_front()) {
      Player& next = *queue.front();
      // Suites stay at the same benchmark: one whose report is longer than another's waits.
      if (std::ranges::any_of(queue, [&](const Player* other) {
            return other->report.lines() < next.report.lines();
          })) {
        queue.push_back(&next);
        continue;
      }
      hold_back(next);
      take_turn(next, runs.size() > 1 ? shortest_turn_seconds * next.relative_length
                                      : lone_turn_seconds());
      if (!next.outcome) {
        // The last run is paused too, so that it pays the same for switching as the others.
        if (runs.size() > 1 || _turns.pauses_every_turn) {
          pause(next);
        }
        next.report.read_on();
        queue.push_back(&next);
      }
    }
    return transformed(_players, std::bind_front(&Relay::outcome_of, this));
  }

private:
  struct Player {
    double relative_length = 1;
    bool is_paused = false;
    bool has_short_limit = false;
    std::optional<double> turn_end; // by `_clock`
    StateTally tally;
    GrowingFile report;
    std::optional<Outcome> outcome;
    std::optional<PausedClock> clock;
    std::optional<Process> process;
  };

  // Starts a run, which shares the core with others and gets one in `parts` of its time. Its time
  // limit grows to match. Some programs hang when they are paused, so a run that may be paused is
  // also ended once it has taken many times as long as usual.
  Player& add_player(const run::ReadyRun& ready, double parts) {
    Player& player = _players.emplace_back();
    Command command = ready.command;
    command.start_paused = player.is_paused = _turns.may_pause;
    if (command.timeout_seconds > 0) {
      const double stalled = _turns.may_pause ? 2 + longest_paused * _turns.work_seconds : HUGE_VAL;
      command.timeout_seconds =
          std::min(command.timeout_seconds * parts, stalled) + _turns.wait_seconds;
    }
    if (_turns.stops_clock) {
      player.clock.emplace(command);
    }
    player.has_short_limit = command.timeout_seconds < ready.command.timeout_seconds;
    player.relative_length = ready.relative_length;
    player.report = GrowingFile(ready.report);
    player.process.emplace(command);
    return player;
  }

  // Returns how long a run that is alone on the core works before the gauge is read again. Each
  // reading costs the run a little time, and some variants more than others. A state of the core
  // that has lasted long will mostly go on, so it is read less often. On Zen 1, a reading every 250
  // µs moved large slowdowns by up to 7%.
  double lone_turn_seconds() const {
    return std::clamp(_state_age / 2, _turns.may_pause ? shortest_turn_seconds : 1e-3, 2e-3);
  }

  static void pause(Player& player) {
    if (!std::exchange(player.is_paused, true)) {
      player.process->pause();
    }
  }

  void hold_back(Player& player) {
    if (_wait_left > 0.001 && _reading.state != _turns.awaited) {
      pause(player);
      const double seconds = _gauge.wait_for(_turns.awaited, _wait_left, 100e-6);
      _wait_left -= seconds;
      player.tally.add_wait(seconds, _turns.awaited);
      _state_age = 0;
      _reading = _gauge.read();
    }
  }

  void take_turn(Player& player, double seconds) {
    const double start = _clock.seconds();
    if (player.clock && player.turn_end) {
      player.clock->add_pause(start - *player.turn_end);
    }
    // It is woken in every turn, because a child that is forked just then can miss the signal.
    if (_turns.may_pause) {
      player.is_paused = false;
      player.process->resume();
    }
    player.outcome =
        player.process->wait_for(std::chrono::microseconds(static_cast<long>(seconds * 1e6)));
    player.turn_end = _clock.seconds();
    const CoreReading before = std::exchange(_reading, _gauge.read());
    player.tally.add_work(*player.turn_end - start, before, _reading);
    _state_age = before.state == _reading.state ? _state_age + *player.turn_end - start : 0;
    // Only half of the time for waiting is available at the start. The rest is added as the run
    // goes on, so that a busy spell at the start cannot use up all of it.
    const double worked = std::min(*player.turn_end - start, _turns.work_seconds - _worked);
    _worked += worked;
    _wait_left += worked > 0 ? _turns.wait_seconds / 2 * worked / _turns.work_seconds : 0;
  }

  run::TimedOutcome outcome_of(const Player& player) const {
    run::TimedOutcome timed{
        .outcome = *player.outcome,
        .seconds = _turns.may_pause ? player.outcome->cpu_seconds : player.outcome->wall_seconds,
        .observed = {.gauge = player.tally.record(_gauge), .was_paused = _turns.may_pause}};
    // The program's clock stands still in pauses. That goes wrong if a thread sleeps until a time
    // on that clock, or if a process has left the group and works on during pauses.
    if (player.clock && player.clock->is_unsound()) {
      timed.failure = {Status::run_failed, "its clock cannot be paused"};
    }
    if (player.has_short_limit && timed.outcome.ending == Ending::timed_out) {
      timed.outcome.ending = Ending::cancelled;
      timed.failure = {Status::timeout,
                       fmt::format("the run did not end within {} times its usual time; if it is "
                                   "only slow, add --method alternate",
                                   longest_paused)};
    }
    return timed;
  }

  Gauge& _gauge;
  TimedTurns _turns;
  Stopwatch _clock;
  CoreReading _reading;  // the latest
  double _state_age = 0; // the seconds of work for which the readings have agreed
  double _wait_left;     // the seconds for which turns may still wait
  double _worked = 0;
  std::deque<Player> _players;
};

} // namespace

run::Timer signal_timer(Gauge& gauge, TimedTurns turns) {
  return [&gauge, turns](const std::vector<run::ReadyRun>& runs) {
    return runs.empty() ? std::vector<run::TimedOutcome>() : Relay(gauge, turns).run(runs);
  };
}

} // namespace flagcost::measure
