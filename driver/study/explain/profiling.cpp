#include "audit/mitigations/audit.hpp"
#include "measure/methods/loops.hpp"
#include "measure/run/process_executor.hpp"
#include "study/explain/profile.hpp"
#include "study/explain/time_not_rebuilt.hpp"

#include <cmath>

namespace flagcost::explain {
namespace {

struct SampledRun {
  Recording recording;
  run::Reading reading;
};

SampledRun record_run(run::Executor& executor, const Workload& workload, const std::string& variant,
                      Stacks stacks) {
  Sampler sampler(stacks);
  Recording recording;
  // A measured run of loops is so short that its set-up would fill the profile.
  constexpr std::uint64_t more_passes = 10;
  const run::Timer timer = workload.is_sliced() ? measure::unbroken_timer(workload, more_passes)
                                                : run::time_by_wall_clock;
  const auto time_with_sampler = [&](const std::vector<run::ReadyRun>& runs) {
    std::vector<run::TimedOutcome> outcomes;
    recording = sampler.record([&] { outcomes = timer(runs); });
    return outcomes;
  };
  const run::Attempt attempt =
      executor.run({{.variant = variant, .is_plain = workload.is_suite()}}, time_with_sampler)
          .front();
  if (attempt.failure) {
    fail("{} failed under {}: {}", workload.name, variant, attempt.failure->reason);
  }
  recording.limit_to(attempt.outcome.cpu_seconds);
  return {std::move(recording), attempt.reading};
}

// A suite's runs all take the same time, and so do less work in a slower build. This stretches a
// run to what the same work would take: a second, if it is as fast as the `usual` one.
void stretch_to_same_work(SampledRun& run, const run::Reading& usual) {
  double factor = 1;
  for (std::size_t row = 0; row < usual.samples.size(); ++row) {
    const double ratio = run.reading.samples.at(row).value / usual.samples[row].value;
    factor *= std::isfinite(ratio) && ratio > 0
                  ? std::pow(ratio, 1 / static_cast<double>(usual.samples.size()))
                  : 1;
  }
  for (Event& event : run.recording.events) {
    event.seconds *= factor / run.recording.seconds;
  }
  run.recording.seconds = factor;
}

// A mitigation that changes more than branches may also change the first instructions of a
// function. Their time is then the function's own cost, and not a wait.
BranchWait branch_wait_under(const Variant& variant) {
  const bool only_branches =
      !variant.mitigations.empty() &&
      std::ranges::all_of(transformed(variant.mitigations, audit::mitigation_named),
                          &audit::Mitigation::changes_only_branches);
  return only_branches ? BranchWait::first_few_instructions : BranchWait::first_instruction;
}

} // namespace

std::vector<TimeShare> time_not_rebuilt(run::Executor& executor, const Workload& workload,
                                        const BuildRecord& record, const build::Build& build) {
  const Recording recording =
      record_run(executor, workload, record.variant, Stacks::shallow).recording;
  Profile profile{.runs = {{}}};
  // Rust's library lies within the programs. For all others, the file of a sample is enough.
  ComparedBuild with_rust;
  for (const auto& name :
       contains(record.unhardened_libraries, rust_library_file) ? record.programs : Strings()) {
    if (fs::exists(build.tree / name)) {
      with_rust.programs.emplace_back(build.tree / name, build.tree, std::vector<fs::path>());
    }
  }
  add_to_run(profile, recording, with_rust, {});
  std::map<std::string, double> seconds{{std::string(TimeShare::kernel), recording.seconds}};
  for (const auto& [instruction, spent] : profile.sampled) {
    seconds[std::string(rust_library_file)] +=
        instruction.routine()->is_of_rust_library ? spent : 0;
  }
  for (const auto& [file, spent] : profile.by_file) {
    // The kernel brings the vDSO along, and gets the time that no sample of user code accounts for.
    if (file == "[vdso]") {
      continue;
    }
    seconds[std::string(TimeShare::kernel)] -= spent;
    if (!is_within(file, build.tree) && !is_within(file, build::library_folder_of(build.tree)) &&
        !build.outside.written.contains(file)) {
      seconds[file.empty() || file == "//anon" ? "generated code" : file.filename()] += spent;
    }
  }
  constexpr double least_share = 0.001;
  std::vector<TimeShare> shares;
  for (const auto& [place, spent] : seconds) {
    if (spent > least_share * recording.seconds) {
      shares.push_back({place, spent / recording.seconds});
    }
  }
  std::ranges::stable_sort(shares, std::greater(), &TimeShare::share);
  return shares;
}

Profiles take_profiles(const Study& study, const Workload& workload, BuildPair& builds,
                       Stacks stacks, double seconds, const fs::path& cache, Progress& progress) {
  constexpr std::size_t fewest_rounds = 5;
  Profiles profiles;
  std::array turns{std::pair(&builds.baseline, &profiles.baseline),
                   std::pair(&builds.variant, &profiles.variant)};
  const run::BuildTrees trees{{builds.baseline.variant.name, builds.baseline.build.tree},
                              {builds.variant.variant.name, builds.variant.build.tree}};
  run::ProcessExecutor executor(study, workload, trees, usable_cpus(), cache, progress);
  if (const auto reason = executor.make_input(builds.baseline.variant.name)) {
    fail("{}: {}", workload.name, *reason);
  }
  std::vector<Workload> parts =
      workload.is_suite() ? workload.split_into_parts() : std::vector{workload};
  std::erase_if(parts, [](const Workload& part) { return part.metrics.empty(); });
  std::vector<run::Reading> usual(parts.size()); // the baseline's first
  if (study.settings.watches_files) { // that shows which files must be put back after each run
    for (const auto& [variant, tree] : trees) {
      const run::Attempt first =
          run::PartExecutor(executor, parts.front())
              .run({{.variant = variant, .watch = run::Watch::files}}, run::time_by_wall_clock)
              .front();
      if (first.is_refused) {
        fail("{} failed under {}: {}", workload.name, variant, first.failure->reason);
      }
    }
  }
  const Stopwatch clock;
  for (std::size_t round = 0; round <= fewest_rounds || clock.seconds() < seconds; ++round) {
    progress.status(fmt::format("sampling {}: round {}", workload.name, round + 1));
    for (const auto& [compared, profile] : turns) {
      profile->runs.resize(round); // the first round only warms up
      for (std::size_t index = 0; index < parts.size(); ++index) {
        run::PartExecutor part(executor, parts[index]);
        SampledRun run = record_run(part, parts[index], compared->variant.name, stacks);
        profiles.counts_cycles = run.recording.counts_cycles;
        profiles.lost_samples += run.recording.lost_samples;
        if (round == 0 && compared == &builds.baseline) {
          usual[index] = run.reading;
        } else if (round > 0) {
          if (workload.is_suite()) {
            stretch_to_same_work(run, usual[index]);
          }
          add_to_run(*profile, run.recording, *compared,
                     {branch_wait_under(builds.variant.variant), stacks});
        }
      }
    }
    std::swap(turns[0], turns[1]);
  }
  return profiles;
}

} // namespace flagcost::explain
