// The estimators on a simulated core whose sibling comes and goes, so that nothing is timed.
#include "helpers/catch.hpp"
#include "measure/stats/by_state.hpp"
#include "measure/stats/gauge_scale.hpp"
#include "measure/stats/loop_history.hpp"
#include "measure/stats/slices.hpp"

#include <cmath>
#include <random>

namespace flagcost::stats {
namespace {

// The seconds that a unit of work takes, on a quiet core and on a shared one.
struct Program {
  double quiet = 1;
  double shared = 1;
};

class SimulatedCore {
public:
  // Each study has its own share of quiet time, as on a real host.
  SimulatedCore(std::mt19937_64& random, double spell_seconds, double least_quiet,
                double most_quiet)
      : _random(random), _spell_seconds(spell_seconds),
        _quiet_share(std::uniform_real_distribution(least_quiet, most_quiet)(random)) {}

  // Does the work, and returns the time that it took and the part of that with a busy sibling.
  std::pair<double, double> run(const Program& program, double work) {
    double seconds = 0;
    double busy = 0;
    while (work > 0) {
      if (_left <= 0) {
        _is_quiet = !_is_quiet;
        _left = std::exponential_distribution()(_random) * _spell_seconds *
                (_is_quiet ? _quiet_share : 1 - _quiet_share);
      }
      const double cost = _is_quiet ? program.quiet : program.shared;
      const double step = std::min(work * cost, _left);
      work = step < _left ? 0 : work - step / cost;
      _left -= step;
      seconds += step;
      busy += _is_quiet ? 0 : step;
    }
    return {seconds, busy};
  }

  CoreState read_gauge() { return _scale.judge((_is_quiet ? 3.9 : 2.5) * noise(0.008)); }
  double noise(double size) { return std::exp(size * _normal(_random)); }
  bool chance(double share) { return std::bernoulli_distribution(share)(_random); }

private:
  std::mt19937_64& _random;
  std::normal_distribution<double> _normal;
  GaugeScale _scale{3.6};
  double _spell_seconds;
  double _quiet_share;
  double _left = 0;
  bool _is_quiet = false;
};

// The slices differ in their work, each start has a speed of its own, and some are interrupted.
std::array<std::vector<Slice>, 2> sliced_round(SimulatedCore& core,
                                               const std::array<Program, 2>& programs) {
  std::array<std::vector<Slice>, 2> slices;
  const std::array speeds{core.noise(0.01), core.noise(0.01)};
  for (int turn = 0; turn < 2; ++turn) {
    for (std::size_t who = 0; who < 2; ++who) {
      const CoreState first = core.read_gauge();
      std::array states{first, first, first};
      for (int slice = 0; slice < 16; ++slice) {
        const double work = 1e-5 * (1 + slice % 5) * speeds.at(who) * core.noise(0.02);
        const double seconds =
            core.run(programs.at(who), work).first + (core.chance(0.01) ? 1e-4 : 0);
        states = {states[1], states[2], core.read_gauge()};
        slices.at(who).push_back(
            {seconds, seconds * 3e9, slice >= 3, state_of_slice(states, seconds)});
      }
    }
  }
  return slices;
}

std::vector<RunRecord> sliced_study(SimulatedCore& core, const std::array<Program, 2>& programs,
                                    const Metric& metric) {
  std::vector<RunRecord> runs;
  LoopHistory history;
  for (unsigned round = 0; round < 40; ++round) {
    auto slices = sliced_round(core, programs);
    history.review({{"base", slices[0]}, {"other", slices[1]}}, 0.005);
    for (std::size_t who = 0; who < 2; ++who) {
      runs.push_back({.workload = "w",
                      .variant = who == 0 ? "base" : "other",
                      .round = round,
                      .round_size = 2,
                      .samples = {sample_of_slices(slices.at(who), slices[0], metric)},
                      .gauge = GaugeRecord{.best_width = 3.9, .gigahertz = 3}});
    }
  }
  return runs;
}

std::vector<RunRecord> whole_study(SimulatedCore& core, const std::array<Program, 2>& programs,
                                   unsigned rounds) {
  std::vector<RunRecord> runs;
  for (unsigned run = 0; run < 2 * rounds; ++run) {
    const auto [seconds, busy] = core.run(programs.at(run % 2), 0.1);
    runs.push_back({.workload = "w",
                    .variant = run % 2 == 0 ? "base" : "other",
                    .round = run / 2,
                    .round_size = 2,
                    .cpu_seconds = seconds,
                    .samples = {{seconds * core.noise(0.01) * (core.chance(0.03) ? 1.3 : 1)}},
                    .gauge = GaugeRecord{.load = std::min(busy / seconds * core.noise(0.03), 1.0),
                                         .best_width = 3.9,
                                         .gigahertz = 3}});
  }
  return runs;
}

ByState by_state_of(const std::vector<RunRecord>& runs, const Metric& metric) {
  return ratio_by_state(Rounds(runs, "w").pairs_of("other", "base"), {.metrics = {metric}}, 0);
}

// Counts the intervals for one state that hold the true value.
struct Score {
  CoreState state;
  double truth;
  int studies = 0;
  int held = 0;
  double squares = 0;

  void add(const ByState& found) {
    if (const auto entry = found.estimates.find(state); entry != found.estimates.end()) {
      const Interval one = interval(entry->second.logarithm);
      const double error = one.centre - std::log(truth);
      ++studies;
      held += std::abs(error) <= *one.half_width ? 1 : 0;
      squares += error * error;
    }
  }
  double coverage() const { return static_cast<double>(held) / studies; }
  double rms_error() const { return std::sqrt(squares / studies); }
};

const Program plain_build{1, 1.6};
const Metric loop_metric{.name = "loop", .unit = "ns/op", .slicing = {.per_pass = 1}};

} // namespace

TEST_CASE("slices give each state's own slowdown, whatever the mixture") {
  const Program variant = GENERATE(Program{14.7, 15.5}, Program{1.29, 1.6}, Program{1.02, 1.632});
  const double spell_seconds = GENERATE(0.01, 0.05);
  CAPTURE(variant.quiet, spell_seconds);
  std::mt19937_64 random(12);
  Score quiet{CoreState::quiet, variant.quiet};
  Score shared{CoreState::shared, variant.shared / plain_build.shared};
  Score mixed{CoreState::mixed, variant.quiet};
  for (int study = 0; study < 200; ++study) {
    SimulatedCore core(random, spell_seconds, 0.3, 0.7);
    const ByState found =
        by_state_of(sliced_study(core, {plain_build, variant}, loop_metric), loop_metric);
    for (Score* score : {&quiet, &shared, &mixed}) {
      score->add(found);
    }
  }
  for (const Score& score : {quiet, shared}) {
    CHECK(score.studies > 150);
    CHECK(score.coverage() >= 0.93);
    CHECK(score.rms_error() < 0.01);
  }
  if (variant.quiet > 1.1) { // without the gauge, the intervals are wrong
    CHECK(mixed.coverage() < 0.8);
  }
}

TEST_CASE("whole runs are corrected to a quiet core, with intervals that hold") {
  const Program variant = GENERATE(Program{14.7, 16.5}, Program{1.29, 1.7}, Program{1.02, 1.632});
  const unsigned rounds = GENERATE(4U, 8U, 30U);
  CAPTURE(variant.quiet, rounds);
  std::mt19937_64 random(13);
  Score quiet{CoreState::quiet, variant.quiet};
  Score mixed{CoreState::mixed, variant.quiet};
  for (int study = 0; study < 400; ++study) {
    SimulatedCore core(random, 0.2, 0.6, 0.95);
    const Metric time{"time", "s"};
    const ByState found = by_state_of(whole_study(core, {plain_build, variant}, rounds), time);
    quiet.add(found);
    mixed.add(found);
  }
  CHECK(quiet.studies > 350);
  CHECK(quiet.coverage() >= 0.93);
  CHECK(quiet.rms_error() < mixed.rms_error() / (rounds > 4 ? 2 : 1.2));
}

TEST_CASE("corrected intervals hold for a baseline that suffers most from the first of its load") {
  const unsigned rounds = GENERATE(3U, 10U);
  CAPTURE(rounds);
  std::mt19937_64 random(16);
  Score quiet{CoreState::quiet, 14.5};
  for (int study = 0; study < 200; ++study) {
    std::vector<RunRecord> runs;
    for (unsigned run = 0; run < 2 * rounds; ++run) {
      const bool is_baseline = run % 2 == 0;
      const double load = std::uniform_real_distribution(0.1, is_baseline ? 0.4 : 0.7)(random);
      // These curves are those of SQLite, plain and fenced, on Zen 5.
      const double seconds =
          is_baseline ? std::exp(-0.47 * std::expm1(-3 * load)) : 14.5 * std::exp(0.25 * load);
      runs.push_back({.workload = "w",
                      .variant = is_baseline ? "base" : "other",
                      .round = run / 2,
                      .round_size = 2,
                      .cpu_seconds = seconds,
                      .samples = {{seconds * std::lognormal_distribution(0.0, 0.01)(random)}},
                      .gauge = GaugeRecord{.load = load, .best_width = 5, .gigahertz = 3}});
    }
    quiet.add(by_state_of(runs, {"time", "s"}));
  }
  CHECK(quiet.studies == 200);
  CHECK(quiet.coverage() >= 0.93);
}

TEST_CASE("a core that is never quiet is not taken for a quiet one") {
  std::mt19937_64 random(14);
  SimulatedCore core(random, 0.01, 0, 1e-12);
  const ByState found =
      by_state_of(sliced_study(core, {plain_build, {10, 12}}, loop_metric), loop_metric);
  CHECK(found.nearest_to(CoreState::quiet) == CoreState::shared);
  CHECK(std::exp(found.estimates.at(CoreState::shared).logarithm.centre) ==
        Approx(7.5).epsilon(0.01));
}

TEST_CASE("runs from before the quiet core was first seen do not count as quiet") {
  std::vector<RunRecord> runs;
  for (unsigned run = 0; run < 40; ++run) {
    const bool is_early = run < 24;
    const double slowdown = is_early ? 2 : 3;
    const double value = run % 2 == 0 ? 1 : slowdown;
    runs.push_back({.workload = "w",
                    .variant = run % 2 == 0 ? "base" : "other",
                    .round = run / 2,
                    .round_size = 2,
                    .samples = {{.value = value, .quiet = value}},
                    .gauge = GaugeRecord{.best_width = is_early ? 3.8 : 5.0}});
  }
  const StateEstimate quiet = by_state_of(runs, loop_metric).estimates.at(CoreState::quiet);
  CHECK(quiet.round_indexes.size() == 8);
  CHECK(std::exp(quiet.logarithm.centre) == Approx(3));
}

TEST_CASE("a slice that is long in every run stays, and one that was interrupted goes") {
  std::vector<Slice> slices(20, {1, 100, true, CoreState::quiet});
  slices[3].cycles = 5000;
  LoopHistory history;
  for (int run = 0; run < 3; ++run) {
    history.review({{"base", slices}}, 0);
  }
  slices[7].cycles = 5000;
  history.review({{"base", slices}}, 0);
  CHECK(slices[3].state == CoreState::quiet);
  CHECK(slices[7].state == CoreState::mixed);
}

TEST_CASE(
    "rare heavy passes count in full, wherever they fall and however seldom they keep a state") {
  const bool fall_anywhere = GENERATE(false, true);
  CAPTURE(fall_anywhere);
  std::mt19937_64 random(15);
  LoopHistory history;
  std::vector<double> ratios;
  for (int round = 0; round < 40; ++round) {
    // One slice in twenty has extra work, which costs 1 in the baseline and 20 in the variant.
    std::array<std::vector<Slice>, 2> slices;
    for (const std::size_t who : {0U, 1U}) {
      const std::uint64_t place = fall_anywhere ? random() % 20 : 0;
      for (std::uint64_t number = 0; number < 400; ++number) {
        const double cost = number % 20 == place ? std::array{2, 21}.at(who) : 1;
        const bool keeps_state = std::bernoulli_distribution(std::pow(0.94, cost))(random);
        slices.at(who).push_back(
            {cost * 1e-5, cost * 3e4, true, keeps_state ? CoreState::quiet : CoreState::mixed});
      }
    }
    history.review({{"base", slices[0]}, {"other", slices[1]}}, 0.005);
    if (const double own = sample_of_slices(slices[1], slices[0], loop_metric).quiet; own > 0) {
      ratios.push_back(own / sample_of_slices(slices[0], slices[0], loop_metric).quiet);
    }
  }
  CHECK(ratios.size() > 30);
  CHECK(trimmed_mean(ratios).centre == Approx(40.0 / 21).epsilon(0.01));
}

TEST_CASE("frequent interruptions are not taken for heavy passes if the gauge meets them too") {
  const bool gauge_meets_them = GENERATE(false, true);
  GaugeScale scale(3.6);
  for (int reading = 0; reading < 10'000; ++reading) {
    scale.judge(gauge_meets_them && reading % 200 == 0 ? 0.445 : 4); // nine times as long
  }
  CHECK(scale.interrupted_share() == Approx(gauge_meets_them ? 0.04 / 1.04 : 0).epsilon(0.01));
  LoopHistory history;
  std::vector<Slice> slices;
  for (std::size_t run = 0; run < 10; ++run) {
    slices.assign(50, {1, 100, true, CoreState::quiet});
    slices[run].cycles = 350;
    history.review({{"base", slices}}, scale.interrupted_share());
  }
  CHECK(slices[9].state == (gauge_meets_them ? CoreState::mixed : CoreState::quiet));
}

TEST_CASE("a loop whose heavy passes are too long for the gauge gets no state") {
  std::vector<Slice> slices(20, {2e-5, 6e4, true, CoreState::quiet});
  const Metric metric{.unit = "ns/op", .slicing = {.per_pass = 1, .passes_per_slice = 1}};
  CHECK(sample_of_slices(slices, slices, metric).quiet == Approx(20'000));
  slices[5] = {5e-3, 1.5e7, true, CoreState::mixed};
  CHECK(sample_of_slices(slices, slices, metric).quiet == 0);
}

TEST_CASE("slices are compared in cycles, so a clock that moves changes no slowdown") {
  const std::vector<Slice> baseline(5, {2e-6, 6000, true, CoreState::quiet});
  const std::vector<Slice> at_half_the_clock(5, {8e-6, 12000, true, CoreState::quiet});
  const Sample sample = sample_of_slices(at_half_the_clock, baseline, loop_metric);
  CHECK(sample.quiet == Approx(4000));
  CHECK(sample.shared == 0);
  const Metric speed{.unit = "frames/s", .better = Better::higher, .slicing = {.per_pass = 0.1}};
  CHECK(sample_of_slices(baseline, baseline, speed).value == Approx(50'000));
}

} // namespace flagcost::stats
