#include "measure/methods/sliced_program.hpp"
#include "measure/methods/turns.hpp"
#include "measure/stats/slices.hpp"

#include <deque>
#include <random>

namespace flagcost::measure {
namespace {

// The core counts as quiet once its other hardware thread has been idle for this long. After a
// shorter break, that thread's data still fills the caches, and it often comes back within a turn.
constexpr double steady_seconds = 500e-6;
constexpr double brief_wait_seconds = 0.003;

// Some slices that a program makes without a break.
struct Burst {
  std::uint64_t slices = 0;
  bool is_timed = false;
};

// Divides a loop's slices into bursts. The first sixth warms the program up and is not timed. The
// first timed burst has a random length, so that the breaks fall on other slices in each round.
std::vector<Burst> plan_bursts(const Slicing& slicing, std::mt19937_64 random) {
  const std::uint64_t all = slicing.passes / slicing.passes_per_slice;
  const std::uint64_t warm_up = all / 6;
  std::vector<Burst> bursts;
  for (std::uint64_t done = 0; done < all; done += bursts.back().slices) {
    const bool is_timed = done >= warm_up;
    const std::uint64_t most = FLAGCOST_MOST_SLICES - (done == warm_up ? random() % 16 : 0);
    bursts.push_back({std::min(most, (is_timed ? all : warm_up) - done), is_timed});
  }
  return bursts;
}

// One round: each program is started once, and they take turns until all have ended.
class SlicedRound {
public:
  SlicedRound(const Workload& workload, Gauge& gauge, const SliceTurns& turns)
      : _metrics(workload.metrics), _gauge(gauge), _turns(turns), _random(turns.seed),
        _is_gauged(workload.run.cpus == 1) {}

  std::vector<run::TimedOutcome> run(const std::vector<run::ReadyRun>& runs) {
    std::vector<Player*> playing;
    for (const auto& ready : runs) {
      playing.push_back(&_players.emplace_back(ready.command));
      playing.back()->slices.resize(_metrics.size());
    }
    const CoreVisit visit(runs.front().command.cpus.back());
    _gauge.calibrate();
    for (std::size_t step = 0; !playing.empty(); ++step) {
      const std::uint64_t seed = _random();
      const bool is_for_other = _is_gauged && turns_to_other_state();
      // The time for waiting is divided among the loops. What one leaves goes to the next.
      if (step < _metrics.size()) {
        _wait_left += _turns.wait_seconds / static_cast<double>(_metrics.size());
      }
      std::ranges::shuffle(playing, _random);
      for (Player* player : playing) {
        if (_is_gauged) {
          wait_for(is_for_other ? other_than(_turns.awaited) : _turns.awaited,
                   is_for_other ? brief_wait_seconds : _wait_left);
        }
        take_turn(*player, seed);
      }
      std::erase_if(playing, [](const Player* player) { return !player->program.loop(); });
    }
    return transformed(_players, std::bind_front(&SlicedRound::outcome_of, this));
  }

private:
  struct Player {
    explicit Player(const Command& command) : program(command) {}
    SlicedProgram program;
    std::size_t metric = 0;
    std::vector<Burst> bursts; // those that are left of its loop, the next one last

    std::vector<std::vector<Slice>> slices; // by metric
  };

  // If the core is in the state that the user did not ask for, every second step goes ahead anyway.
  // The report can then say what the flag costs in that state too.
  bool turns_to_other_state() {
    return _turns.serves_other_state && _random() % 2 == 0 &&
           _gauge.wait_for(other_than(_turns.awaited), 1e-6, steady_seconds) == 0;
  }

  void wait_for(CoreState state, double most_seconds) {
    if (_wait_left > 0) {
      const double seconds = _gauge.wait_for(state, most_seconds, steady_seconds);
      _wait_left -= seconds;
      _tally.add_wait(seconds, state);
    }
  }

  // A turn is the set-up of a loop and its first few milliseconds. With shorter turns, the programs
  // would push each other's data out of the caches, which slows the baseline most. They made the
  // slowdowns of LevelDB's writes up to 17% too small.
  void take_turn(Player& player, std::uint64_t seed) {
    constexpr int bursts_per_turn = 10;
    if (player.bursts.empty()) {
      reach_loop(player, seed);
    }
    for (int count = 0; count < bursts_per_turn && !player.bursts.empty(); ++count) {
      make_burst(player, player.bursts.back());
      player.bursts.pop_back();
    }
  }

  void reach_loop(Player& player, std::uint64_t seed) {
    for (player.program.go_on(); player.program.loop(); player.program.go_on()) {
      const auto metric = std::ranges::find(_metrics, *player.program.loop(), &Metric::name);
      if (metric != _metrics.end()) {
        player.metric = static_cast<std::size_t>(metric - _metrics.begin());
        player.bursts = plan_bursts(metric->slicing, std::mt19937_64(seed));
        std::ranges::reverse(player.bursts);
        if (const auto odd = metric->slicing.passes % metric->slicing.passes_per_slice; odd > 0) {
          player.program.take_turn({.slices = 1, .passes = odd});
        }
        return;
      }
      player.program.take_turn({.slices = 1, .passes = passes_of_other_loops});
    }
  }

  void make_burst(Player& player, const Burst& burst) {
    const std::uint64_t passes = _metrics[player.metric].slicing.passes_per_slice;
    const flagcost_report* report = player.program.take_turn({burst.slices, passes});
    if (!report) {
      return;
    }
    // Other code has run since the last burst, so the branch predictors are cold, and the first
    // slices do not count. A loop's very last slice always does, so that every loop has a value.
    double refill_seconds = 25e-6;
    CoreReading before = _gauge.interpret(report->readings[0]);
    std::array states{before.state, before.state, before.state};
    for (std::uint64_t slice = 0; slice < burst.slices; ++slice) {
      const double seconds = _gauge.seconds_of(std::max<std::uint64_t>(report->ticks[slice], 1));
      const CoreReading after = _gauge.interpret(report->readings[slice + 1]);
      _tally.add_work(seconds, before, after);
      states = {states[1], states[2], after.state};
      const double pass_seconds = seconds / static_cast<double>(passes);
      // An interrupted reading gives too low a clock rate, so the higher of the two is used.
      player.slices[player.metric].push_back(
          {.seconds = pass_seconds,
           .cycles = pass_seconds * std::max(before.gigahertz, after.gigahertz) * 1e9,
           .counts = burst.is_timed && (refill_seconds <= 0 ||
                                        (slice + 1 == burst.slices && player.bursts.size() == 1)),
           .state = _is_gauged ? stats::state_of_slice(states, seconds) : CoreState::mixed});
      before = after;
      refill_seconds -= seconds;
    }
  }

  run::TimedOutcome outcome_of(const Player& player) const {
    run::TimedOutcome timed = with_slices(player.program.outcome(), player.slices, _metrics);
    timed.observed.gauge = _tally.record(_gauge);
    return timed;
  }

  const std::vector<Metric>& _metrics;
  Gauge& _gauge;
  SliceTurns _turns;
  std::mt19937_64 _random;
  bool _is_gauged; // the gauge reads one core, so it cannot speak for a program that has several
  double _wait_left = 0; // the seconds for which turns may still wait
  StateTally _tally;
  std::deque<Player> _players;
};

} // namespace

run::Timer slice_timer(const Workload& workload, Gauge& gauge, SliceTurns turns) {
  return [&workload, &gauge, turns](const std::vector<run::ReadyRun>& runs) {
    return runs.empty() ? std::vector<run::TimedOutcome>()
                        : SlicedRound(workload, gauge, turns).run(runs);
  };
}

} // namespace flagcost::measure
