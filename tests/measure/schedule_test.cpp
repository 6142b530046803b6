#include "helpers/helpers.hpp"
#include "helpers/results.hpp"
#include "measure/methods/runner.hpp"
#include "measure/methods/schedule.hpp"
#include "measure/stats/plain_check.hpp"

#include <cmath>
#include <random>
#include <set>

namespace flagcost::measure {
namespace {

struct Behaviour {
  double cost = 1;
  double noise = 0;
  double busy_share = 1;
  int fails_on_run = 0;
  bool fails_in_company = false;
  bool is_robbed = false; // the time in which it is not busy is stolen
  double layout_spread = 0;
  int slow_every = 0; // so many runs hold one that takes 25 times as long
  double noise_in_company = 0;
  double hidden_cost = 1; // only runs by the wall clock show this factor
};

class FakeExecutor : public run::Executor {
public:
  std::vector<run::Attempt> run(const std::vector<run::RunRequest>& requests,
                                const run::Timer& timer) override {
    const bool is_plain = timer.target<decltype(&run::time_by_wall_clock)>() != nullptr;
    std::vector<run::Attempt> attempts;
    for (const auto& request : requests) {
      const Behaviour& behaviour = behaviours[request.variant];
      order.push_back(request.variant);
      std::mt19937 for_layout(request.layout);
      const bool is_slow = behaviour.slow_every > 0 &&
                           std::ranges::count(order, request.variant) % behaviour.slow_every == 0;
      const double seconds =
          behaviour.cost * (is_slow ? 25 : 1) *
          std::exp((behaviour.noise + (requests.size() > 1 ? behaviour.noise_in_company : 0)) *
                       _normal(_random) +
                   behaviour.layout_spread * std::normal_distribution()(for_layout));
      attempts.push_back(
          {.outcome = {.wall_seconds = seconds, .cpu_seconds = seconds * behaviour.busy_share},
           .reading = {.samples = {{seconds * (is_plain ? behaviour.hidden_cost : 1)}}}});
      if (behaviour.is_robbed) {
        attempts.back().observed.stolen_seconds = seconds * (1 - behaviour.busy_share);
      }
      if (std::ranges::count(order, request.variant) == behaviour.fails_on_run ||
          (behaviour.fails_in_company && requests.size() > 1)) {
        attempts.back() = {.failure = Failure{Status::run_failed, "crashed"},
                           .outcome = {.wall_seconds = 1e-6}};
      }
    }
    return attempts;
  }

  bool can_move(const std::string& /*variant*/) const override { return is_movable; }
  void stop_moving(const std::string& /*variant*/) override { is_movable = false; }
  std::map<std::string, std::string> make_layouts(const Strings& /*variants*/,
                                                  unsigned count) override {
    layouts = count;
    return {};
  }
  bool is_core_taken() const override { return false; }

  std::map<std::string, Behaviour> behaviours;
  Strings order;
  bool is_movable = true;
  unsigned layouts = 0;

private:
  std::mt19937 _random{5};
  std::normal_distribution<double> _normal;
};

// A measured study of "base" and the given variants.
class FakeStudy {
public:
  FakeStudy(const std::map<std::string, Behaviour>& behaviours, const MeasureSettings& settings,
            TimeAccount time = {}) {
    executor.behaviours = behaviours;
    Strings names{"base"};
    for (const auto& [name, behaviour] : behaviours) {
      append_new(names, {name});
    }
    Study study = test::small_study(names);
    study.settings = settings;
    executor.is_movable = settings.layouts != 1;
    Runner runner(
        study, study.workloads.front(), {}, executor,
        {[&](const RunRecord& run, bool /*left_processes*/) { results.runs.push_back(run); },
         [&](const std::string& variant, const Failure& failure) {
           _builds[variant].status = failure.status;
         },
         [&](const std::string& variant, const std::string& note) {
           _builds[variant].notes.push_back(note);
         }});
    MethodsByVariant methods;
    for (const auto& name : names) {
      REQUIRE(runner.warm_up(name));
      methods[name] = MethodId::automatic;
    }
    Progress progress;
    methods = choose_methods(runner, methods, progress);
    for (const auto& [name, method] : methods) {
      _builds[name] = {.status = runner.has_failed(name) ? Status::run_failed : Status::ok};
    }
    measure_variants({{&runner, methods}}, time, progress);
  }

  std::size_t rounds(const std::string& variant) const {
    return stats::Rounds(results.runs, "w").pairs_of(variant, "base").size();
  }
  MethodId method(const std::string& variant) const {
    return stats::Rounds(results.runs, "w").pairs_of(variant, "base").front().variant->method;
  }
  stats::CheckedRow row(const std::string& variant) const {
    const auto pairs = [&](Phase phase) {
      return stats::Rounds(results.runs, "w", phase).pairs_of(variant, "base");
    };
    return stats::check_row({pairs(Phase::measure), pairs(Phase::plain)},
                            test::small_study({"base"}).workloads.front(), 0, Estimator::current);
  }
  double slowdown(const std::string& variant) const {
    return std::exp(row(variant).counted().estimates.at(CoreState::mixed).logarithm.centre);
  }
  BuildRecord build(const std::string& variant) const { return _builds.at(variant); }

  FakeExecutor executor;
  Results results;

private:
  std::map<std::string, BuildRecord> _builds;
};

} // namespace

TEST_CASE("rounds go only to variants that are still open") {
  const FakeStudy study(
      {{"quiet", {.cost = 2, .noise = 0.001}}, {"noisy", {.cost = 2, .noise = 0.04}}},
      {.max_seconds = 1000, .method = MethodId::alternate});
  CHECK(study.rounds("quiet") <= 48);
  CHECK(study.rounds("noisy") > 48);
}

TEST_CASE("a far slower variant has rounds of its own") {
  const FakeStudy study({{"near", {.cost = 1.5}}, {"far", {.cost = 10}}},
                        {.method = MethodId::alternate});
  CHECK(study.rounds("far") >= 10);
  CHECK(study.rounds("near") >= 10);
  CHECK(stats::Rounds(study.results.runs, "w").pairs_of("far", "near").empty());
}

TEST_CASE("the time limit stops a variant that never gets precise") {
  const FakeStudy study({{"wild", {.noise = 1}}},
                        {.max_seconds = 1e-9, .method = MethodId::alternate});
  CHECK(study.rounds("wild") == 3);
}

TEST_CASE("rounds in the wrong state of the core are made up for, within the time limit") {
  const TimeAccount time{.seconds_allotted = 12};
  CHECK(time.limit(30, 1) == 12);
  CHECK(time.limit(30, 0.5) == 24);
  CHECK(time.limit(30, 0.25) == 30);
  CHECK(TimeAccount{.seconds_allotted = -1}.limit(30, 0) == 30);
  CHECK(TimeAccount().limit(30, 1) == 30);
}

TEST_CASE("the order within rounds is random, and fixed by the seed") {
  const auto order_for = [](std::uint64_t seed) {
    return FakeStudy({{"a", {}}, {"b", {}}},
                     {.runs = 40, .method = MethodId::alternate, .seed = seed})
        .executor.order;
  };
  const Strings order = order_for(1);
  CHECK(order == order_for(1));
  CHECK(order != order_for(2));
  REQUIRE(order.size() == 3 + 3 * 40);
  std::set<Strings> permutations;
  for (auto round = order.begin(); round != order.end(); round += 3) {
    permutations.emplace(round, round + 3);
  }
  CHECK(permutations.size() == 6);
}

TEST_CASE("auto keeps lockstep for small effects") {
  const FakeStudy study({{"small", {.cost = 1.02}},
                         {"medium", {.cost = 1.1}},
                         {"large", {.cost = 5}},
                         {"faster", {.cost = 0.8}}},
                        {.runs = 4});
  CHECK(study.method("small") == MethodId::lockstep);
  for (const auto* variant : {"medium", "large", "faster"}) {
    CHECK(study.method(variant) == MethodId::alternate);
    CHECK(study.rounds(variant) == 4);
  }
  CHECK(study.rounds("small") == 4);
}

TEST_CASE("auto leaves lockstep if plain runs scatter far less") {
  const auto [in_company, method] =
      GENERATE(std::pair(0.0, MethodId::lockstep), std::pair(0.1, MethodId::alternate));
  const Behaviour behaviour{.cost = 1, .noise = 0.015, .noise_in_company = in_company};
  // The real clock divides the time between plain and precise rounds, so a stall can spoil a study.
  int right_studies = 0;
  for (int number = 0; number < 5; ++number) {
    const FakeStudy study({{"a", behaviour}, {"b", behaviour}}, {.max_seconds = 1000});
    const bool is_right = study.method("a") == method && study.method("b") == method &&
                          study.slowdown("a") == Approx(1).margin(0.01);
    right_studies += is_right ? 1 : 0;
  }
  CHECK(right_studies >= 3);
}

TEST_CASE("by default small effects get time for each variant, and large ones do not") {
  const FakeStudy study({{"small", {.noise = 0.02}}, {"large", {.cost = 2, .noise = 0.02}}},
                        {.max_seconds = 1e-9, .method = MethodId::alternate},
                        {.seconds_per_small_effect = 1000});
  CHECK(study.rounds("small") >= 10);
  CHECK(study.rounds("large") == 3);
}

TEST_CASE("lockstep is refused, even if asked for, where it would be wrong") {
  const Behaviour behaviour = GENERATE(Behaviour{.busy_share = 0.5}, Behaviour{.busy_share = 0.99},
                                       Behaviour{.fails_in_company = true});
  const FakeStudy study({{"v", behaviour}}, {.runs = 2, .method = MethodId::lockstep});
  CHECK(study.build("v").status == Status::ok);
  CHECK(study.method("v") == MethodId::alternate);
}

TEST_CASE("time that a hypervisor steals is no waiting") {
  const FakeStudy study({{"v", {.busy_share = 0.7, .is_robbed = true}}},
                        {.runs = 2, .method = MethodId::lockstep});
  CHECK(study.method("v") == MethodId::lockstep);
}

TEST_CASE("a late failure takes out its variant, and a baseline's takes out all") {
  const MeasureSettings settings{.runs = 8, .method = MethodId::alternate};
  const FakeStudy one({{"flaky", {.fails_on_run = 5}}, {"sound", {}}}, settings);
  CHECK(one.build("flaky").status == Status::run_failed);
  CHECK(one.rounds("flaky") == 3);
  CHECK(one.rounds("sound") == 8);

  const FakeStudy all({{"base", {.fails_on_run = 5}}, {"sound", {}}}, settings);
  CHECK(all.build("base").status == Status::run_failed);
  CHECK(all.build("sound").status == Status::missing);
}

TEST_CASE("rounds cycle through the layouts") {
  const FakeStudy study({{"v", {}}}, {.runs = 6, .method = MethodId::alternate, .layouts = 3});
  std::vector<unsigned> layouts;
  for (const auto& pair : stats::Rounds(study.results.runs, "w").pairs_of("v", "base")) {
    CHECK(pair.baseline->layout == pair.variant->layout);
    layouts.push_back(pair.variant->layout);
  }
  CHECK(layouts == std::vector<unsigned>{1, 2, 3, 1, 2, 3});
}

TEST_CASE("more layouts are drawn only while they widen the interval") {
  const MeasureSettings settings{.max_seconds = 1000, .method = MethodId::alternate};
  CHECK(FakeStudy({{"v", {.noise = 0.001}}}, settings).executor.layouts == 8);
  const FakeStudy lucky({{"v", {.noise = 0.001, .layout_spread = 0.025}}}, settings);
  CHECK(lucky.executor.layouts >= 16);
  CHECK(lucky.slowdown("v") == Approx(1).margin(0.008));
}

TEST_CASE("rounds end when only layouts that cannot be had would narrow the interval") {
  const unsigned layouts = GENERATE(0U, 8U);
  const FakeStudy study({{"v", {.noise = 0.001, .layout_spread = 0.2}}},
                        {.max_seconds = 1000, .method = MethodId::alternate, .layouts = layouts});
  CHECK(study.executor.layouts == (layouts == 0 ? most_layouts : layouts));
  CHECK(study.rounds("v") <= std::size_t{20} * study.executor.layouts);
}

TEST_CASE("slow runs on one side are cost, and on both sides noise") {
  const MeasureSettings settings{.runs = 64, .method = MethodId::alternate};
  CHECK(FakeStudy({{"v", {.noise = 0.01, .slow_every = 8}}}, settings).slowdown("v") ==
        Approx(4).epsilon(0.02));
  const FakeStudy both(
      {{"base", {.noise = 0.01, .slow_every = 8}}, {"v", {.noise = 0.01, .slow_every = 8}}},
      settings);
  CHECK(both.slowdown("v") == Approx(1).epsilon(0.02));
}

TEST_CASE("plain runs take over the cell in which they disagree, and no other") {
  const double hidden = GENERATE(6.0, 1.1, 0.5);
  const FakeStudy study({{"hidden", {.noise = 0.005, .hidden_cost = hidden}},
                         {"sound", {.cost = 1.02, .noise = 0.005}}},
                        {.max_seconds = 1000, .method = MethodId::lockstep});
  CHECK(study.row("hidden").is_taken_over());
  CHECK(study.slowdown("hidden") == Approx(hidden).epsilon(0.01));
  CHECK(study.row("sound").finding == stats::PlainFinding::agreement);
  CHECK(study.row("sound").plain);
}

TEST_CASE("plain runs take over if the ratio is right but the values are not") {
  const FakeStudy study({{"base", {.hidden_cost = 0.5}}, {"v", {.hidden_cost = 0.5}}},
                        {.runs = 4, .method = MethodId::lockstep});
  CHECK(study.row("v").finding == stats::PlainFinding::other_value);
}

} // namespace flagcost::measure
