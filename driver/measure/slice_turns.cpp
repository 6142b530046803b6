#include "measure/sliced_program.hpp"
#include "measure/turns.hpp"
#include "stats/slices.hpp"

#include <deque>
#include <random>

namespace flagcost::measure {
namespace {

// One start of each program, up to their ends.
class Block {
public:
  Block(const Workload& workload, Gauge& gauge, const SliceTurns& turns)
      : _metrics(workload.metrics), _gauge(gauge), _turns(turns), _random(turns.seed),
        _is_gauged(workload.run.cpus == 1) {}

  std::vector<run::TimedOutcome> run(const std::vector<run::ReadyRun>& runs) {
    for (const auto& ready : runs) {
      _players.emplace_back(ready.command).slices.resize(_metrics.size());
    }
    const CoreVisit visit(runs.front().command.cpus.back());
    for (auto& player : _players) {
      player.program.start();
    }
    for (const auto& player : _players) {
      while (player.program.loop()) {
        run_loop(std::string(*player.program.loop()));
      }
    }
    return transformed(_players, std::bind_front(&Block::outcome_of, this));
  }

private:
  struct Player {
    explicit Player(const Command& command) : program(command) {}
    SlicedProgram program;

    std::vector<std::vector<Slice>> slices; // by metric
  };
  using Players = std::vector<Player*>;

  // All programs have reached the loop before any is timed, and none goes on before all are
  // through.
  void run_loop(const std::string& name) {
    Players players;
    for (auto& player : _players) {
      if (player.program.loop() == name) {
        players.push_back(&player);
      }
    }
    const auto metric = std::ranges::find(_metrics, name, &Metric::name);
    if (metric != _metrics.end()) {
      time_loop(players, static_cast<std::size_t>(metric - _metrics.begin()));
    }
    for (Player* player : players) {
      if (metric == _metrics.end()) { // it is no row, so it runs as briefly as outside flagcost
        player->program.take_turn({.slices = 1, .passes = 10});
      }
      player->program.end_loop();
    }
  }

  // The first sixth of the slices warms the program up. The turn after that has a random length, so
  // that the slices which refill the caches are other ones in each block.
  void time_loop(Players& players, std::size_t metric) {
    const Slicing& slicing = _metrics[metric].slicing;
    const std::uint64_t all = slicing.passes / slicing.passes_per_slice;
    const std::uint64_t warm_up = all / 6;
    // Each loop gets its part of the patience, and what the loops before it have left.
    _patience += _is_gauged ? _turns.patience / static_cast<double>(_metrics.size()) : 0;
    for (std::uint64_t done = 0; done < all;) {
      const bool is_timed = done >= warm_up;
      std::uint64_t count = _turns.slices;
      if (done == warm_up) {
        count -= _random() % (count / 2);
      }
      count = std::min(count, (is_timed ? all : warm_up) - done);
      // One step in five never waits, which gives the other state its data too.
      const bool waits = is_timed && _patience > 0 && _random() % 5 != 0;
      std::ranges::shuffle(players, _random);
      for (Player* player : players) {
        if (waits) {
          const double seconds = _gauge.wait_for(_turns.awaited, _patience);
          _patience -= seconds;
          _tally.add_wait(seconds, _turns.awaited);
        }
        take_turn(*player, metric, count, is_timed);
      }
      done += count;
    }
  }

  void take_turn(Player& player, std::size_t metric, std::uint64_t count, bool is_timed) {
    const std::uint64_t passes = _metrics[metric].slicing.passes_per_slice;
    const flagcost_report* report = player.program.take_turn({count, passes});
    if (!report) {
      return;
    }
    constexpr std::uint64_t refill_slices = 4;
    // The other programs have had the caches and predictors since this one's last turn.
    const std::uint64_t refill = std::min(refill_slices, count - 1);
    CoreReading before = _gauge.interpret(report->readings[0]);
    std::array states{before.state, before.state, before.state};
    for (std::uint64_t slice = 0; slice < count; ++slice) {
      const double seconds = _gauge.seconds_of(std::max<std::uint64_t>(report->ticks[slice], 1));
      const CoreReading after = _gauge.interpret(report->readings[slice + 1]);
      _tally.add_work(seconds, before, after);

      states = {states[1], states[2], after.state};

      const double pass_seconds = seconds / static_cast<double>(passes);
      // An interrupt can only make the clock look slower.
      player.slices[metric].push_back(
          {.seconds = pass_seconds,
           .cycles = pass_seconds * std::max(before.gigahertz, after.gigahertz) * 1e9,
           .counts = is_timed && slice >= refill,
           .state = _is_gauged ? stats::state_of_slice(states, seconds) : CoreState::mixed});
      before = after;
    }
  }

  run::TimedOutcome outcome_of(const Player& player) const {
    run::TimedOutcome timed = player.program.outcome();
    timed.observed = {.gauge = _tally.record(_gauge), .slices = player.slices};
    for (std::size_t metric = 0; metric < _metrics.size() && !timed.failure; ++metric) {
      if (player.slices[metric].empty()) {
        timed.failure = missing_loop(_metrics[metric].name);
      }
    }
    return timed;
  }

  const std::vector<Metric>& _metrics;
  Gauge& _gauge;
  SliceTurns _turns;
  std::mt19937_64 _random;
  bool _is_gauged; // the gauge reads one core, so it cannot speak for a program that has several
  double _patience = 0; // the seconds for which turns may still wait
  StateTally _tally;
  std::deque<Player> _players;
};

} // namespace

run::Timer slice_timer(const Workload& workload, Gauge& gauge, SliceTurns turns) {
  return [&workload, &gauge, turns](const std::vector<run::ReadyRun>& runs) {
    return runs.empty() ? std::vector<run::TimedOutcome>()
                        : Block(workload, gauge, turns).run(runs);
  };
}

} // namespace flagcost::measure
