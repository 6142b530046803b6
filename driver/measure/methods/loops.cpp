#include "measure/methods/loops.hpp"

#include "base/support/terminal.hpp"
#include "measure/methods/gauge.hpp"
#include "measure/methods/sliced_program.hpp"
#include "measure/stats/estimate.hpp"

#include <cmath>

namespace flagcost::measure {
namespace {

// A slice must be long beside a reading of the gauge. It must also be short, so that it fits into a
// spell of quiet even in a build that is fifteen times as slow.
constexpr double slice_seconds = 10e-6;

// Lets the present loop make some passes, and returns the usual time of one. It makes no more than
// the recipe gives it.
double time_of_pass(SlicedProgram& program, std::uint64_t most_passes) {
  const Gauge gauge(0);
  double seconds = 1;
  for (flagcost_turn turn{.slices = 1, .passes = 1}; turn.slices * turn.passes <= most_passes;) {
    const flagcost_report* report = program.take_turn(turn);
    if (!report) {
      break;
    }
    most_passes -= turn.slices * turn.passes;
    const double slice = stats::median(transformed(std::span(report->ticks, turn.slices),
                                                   std::bind_front(&Gauge::seconds_of, &gauge)));
    seconds = slice / static_cast<double>(turn.passes);
    if (slice > 0.1 || (turn.slices > 1 && slice > slice_seconds / 4)) {
      break;
    }
    turn = {.slices = 9, .passes = turn.slices > 1 ? turn.passes * 4 : 1};
  }
  return seconds;
}

// Chooses how many passes a run makes, and how many go into a slice. Runs are short, because an
// interval needs many starts of the program. If passes are quick, a run still makes a few hundred,
// so that it meets the rare slow ones.
Slicing with_counts(Slicing slicing, double pass_seconds, MethodId method) {
  constexpr double usual_seconds = 0.004;
  constexpr double most_seconds = 0.05;
  constexpr double usual_passes = 300;
  constexpr double fewest_slices = 12;
  constexpr double shortest_slice_seconds = 1e-6;
  // With --method alternate the runs are longer, unless the recipe fixes their passes. The slices
  // are too, so that the gauge interrupts less often.
  const double stretch = method == MethodId::alternate ? 8 : 1;
  auto passes = static_cast<double>(slicing.passes);
  if (passes == 0) {
    passes =
        stretch * std::max({usual_seconds / pass_seconds,
                            std::min(most_seconds / pass_seconds, usual_passes), fewest_slices});
  }

  const double fitting = std::min(slice_seconds * stretch / pass_seconds, passes / fewest_slices);
  if (fitting * pass_seconds < shortest_slice_seconds) {
    fail("its passes are over too soon to be timed; raise 'passes', or leave it out");
  }
  slicing.passes = static_cast<std::uint64_t>(passes);
  slicing.passes_per_slice = static_cast<std::uint64_t>(std::max(std::round(fitting), 1.0));
  return slicing;
}

// What the loops that a trial run has met will take.
struct LoopSeconds {
  double plain = 0; // in a plain run
  double own = 0;   // outside flagcost
};

void count_loop(SlicedProgram& program, bool takes_new_loops, MethodId method,
                std::vector<Metric>& metrics, LoopSeconds& seconds) {
  constexpr double least_plain_seconds = 0.03;
  constexpr std::size_t most_loops = 100;
  constexpr std::uint64_t most_passes = 10'000'000;
  const std::string name = *program.loop();
  Metric* metric = find_by(metrics, name, &Metric::name);
  if (!metric && takes_new_loops) {
    if (name.empty() || printable(name) != name) {
      fail("give it a name of printable characters");
    }
    if (metrics.size() == most_loops) {
      fail("it is one of over {} names; use fewer", most_loops);
    }
    metric =
        &metrics.emplace_back(Metric{.name = name, .unit = "ns/pass", .slicing = {.per_pass = 1}});
  }
  if (!metric || metric->slicing.passes_per_slice > 0) {
    program.take_turn({.slices = 1, .passes = 1});
    return;
  }
  Slicing& slicing = metric->slicing;
  const std::uint64_t fixed = slicing.passes;
  const double pass_seconds =
      std::max(time_of_pass(program, fixed > 0 ? fixed : most_passes), 1e-10);
  slicing = with_counts(slicing, pass_seconds, method);
  // A plain run does the whole work: the passes that the recipe gives, or else those that the
  // program makes outside flagcost. In the latter case it is made long enough to meet rare slow
  // passes.
  const auto enough = static_cast<std::uint64_t>(least_plain_seconds / pass_seconds);
  slicing.plain_passes =
      fixed > 0 ? fixed : std::max({slicing.passes, program.own_passes(), enough});
  seconds.plain += static_cast<double>(slicing.plain_passes) * pass_seconds;
  seconds.own += static_cast<double>(program.own_passes()) * pass_seconds;
}

WorkOutsideLoops work_outside(double seconds, const LoopSeconds& loops) {
  if (seconds > loops.plain / 2) {
    return WorkOutsideLoops::much;
  }
  return seconds > loops.own / 2 ? WorkOutsideLoops::brief : WorkOutsideLoops::little;
}

// Returns a timer that runs each command alone, and calls `serve` for each loop that it reaches.
run::Timer loop_timer(const std::function<void(SlicedProgram&)>& serve) {
  return [serve](const std::vector<run::ReadyRun>& runs) {
    return transformed(runs, [&](const run::ReadyRun& ready) {
      SlicedProgram program(ready.command);
      for (program.go_on(); program.loop(); program.go_on()) {
        serve(program);
      }
      return program.outcome();
    });
  };
}

} // namespace

bool has_loops(const fs::path& program) {
  return contains(try_read_file(program).value_or(""), FLAGCOST_CHANNEL);
}

std::variant<Workload, Failure> count_loops(Workload workload, run::Executor& executor,
                                            const std::string& baseline, MethodId method) {
  std::vector<Metric> metrics = filtered(workload.metrics, &Metric::is_sliced);
  double counting_seconds = 0;
  LoopSeconds loops;
  const auto count = [&](SlicedProgram& program) {
    const std::string name = *program.loop();
    const Stopwatch clock;
    try {
      count_loop(program, !workload.is_sliced(), method, metrics, loops);
    } catch (const Error& error) {
      program.abandon(fmt::format("the loop '{}' cannot be a row: {}", name, error.what()));
    }
    counting_seconds += clock.seconds();
  };
  const run::Attempt attempt = executor.run({{baseline}}, loop_timer(count)).front();
  if (attempt.failure) {
    return *attempt.failure;
  }
  for (const auto& metric : metrics) {
    if (metric.slicing.passes_per_slice == 0) {
      return missing_loop(metric.name);
    }
  }
  if (!metrics.empty() && !workload.is_sliced()) {
    workload.outside_loops = work_outside(attempt.outcome.wall_seconds - counting_seconds, loops);
  }
  workload.metrics = metrics.empty() ? workload.metrics : metrics;
  return workload;
}

run::Timer plain_timer(const Workload& workload) {
  return [&workload](const std::vector<run::ReadyRun>& runs) {
    return transformed(runs, [&](const run::ReadyRun& ready) {
      const std::vector<Metric>& metrics = workload.metrics;
      std::vector<std::vector<Slice>> slices(metrics.size());
      double loop_seconds = 0;
      const auto serve = [&](SlicedProgram& program) {
        const Metric* metric = find_by(metrics, *program.loop(), &Metric::name);
        const std::uint64_t passes =
            metric ? std::max(metric->slicing.plain_passes, metric->slicing.passes)
                   : passes_of_other_loops;
        const flagcost_report* report = program.take_turn({.slices = 1, .passes = passes});
        if (metric && report) {
          const double seconds =
              Gauge(0).seconds_of(report->ticks[0]) / static_cast<double>(passes);
          slices[static_cast<std::size_t>(metric - metrics.data())].push_back({seconds, seconds});
          loop_seconds += seconds * static_cast<double>(passes);
        }
      };
      run::TimedOutcome timed = loop_timer(serve)({ready}).front();
      timed.observed.loop_seconds = loop_seconds;
      return with_slices(timed, std::move(slices), metrics);
    });
  };
}

run::Timer unbroken_timer(const Workload& workload, std::uint64_t factor) {
  return loop_timer([&workload, factor](SlicedProgram& program) {
    const Metric* metric = find_by(workload.metrics, *program.loop(), &Metric::name);
    program.take_turn({.slices = 1, .passes = metric ? metric->slicing.passes * factor : 1});
  });
}

} // namespace flagcost::measure
