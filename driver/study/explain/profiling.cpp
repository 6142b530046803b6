#include "audit/mitigations/audit.hpp"
#include "measure/methods/loops.hpp"
#include "measure/run/process_executor.hpp"
#include "study/explain/profile.hpp"
#include "study/explain/time_not_rebuilt.hpp"

namespace flagcost::explain {
namespace {

Recording record_run(run::Executor& executor, const Workload& workload,
                     const std::string& variant) {
  Sampler sampler;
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
  const run::Attempt attempt = executor.run({{variant}}, time_with_sampler).front();
  if (attempt.failure) {
    fail("{} failed under {}: {}", workload.name, variant, attempt.failure->reason);
  }
  recording.limit_to(attempt.outcome.cpu_seconds);
  return recording;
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
                                        const std::string& variant, const build::Build& build) {
  const Recording recording = record_run(executor, workload, variant);
  Profile profile;
  ComparedBuild no_programs;
  add_run(profile, recording, no_programs, BranchWait::first_instruction);
  std::map<std::string, double> seconds{{std::string(TimeShare::kernel), recording.seconds}};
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
                       double seconds, const fs::path& cache, Progress& progress) {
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
  if (study.settings.watches_files) { // that shows which files must be put back after each run
    for (const auto& [variant, tree] : trees) {
      const run::Attempt first =
          executor.run({{.variant = variant, .watch = run::Watch::files}}, run::time_by_wall_clock)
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
      const Recording recording = record_run(executor, workload, compared->variant.name);
      profiles.counts_cycles = recording.counts_cycles;
      profiles.lost_samples += recording.lost_samples;
      if (round > 0) { // the first round only warms up
        add_run(*profile, recording, *compared, branch_wait_under(builds.variant.variant));
      }
    }
    std::swap(turns[0], turns[1]);
  }
  return profiles;
}

} // namespace flagcost::explain
