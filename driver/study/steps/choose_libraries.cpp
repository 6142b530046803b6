#include "base/host/host.hpp"
#include "measure/run/build_request.hpp"
#include "measure/run/process_executor.hpp"
#include "study/steps/build_queue.hpp"
#include "study/steps/libraries.hpp"

#include <fmt/format.h>

#include <deque>

namespace flagcost::study {
namespace {

// A workload under a baseline, built for the system's libraries.
struct PlainBuild {
  PreparedWorkload* prepared = nullptr;
  std::string baseline;
  build::Build build;
};

run::Attempt run_watched(const PlainBuild& plain, const Study& study, const fs::path& cache,
                         Progress& progress) {
  if (plain.build.failure) {
    return {Failure{Status::build_failed, *plain.build.failure}};
  }
  run::ProcessExecutor executor(study, plain.prepared->workload,
                                {{plain.baseline, plain.build.tree}}, usable_cpus(), cache,
                                progress);
  if (const auto reason = executor.make_input(plain.baseline)) {
    return {Failure{Status::build_failed, *reason}};
  }
  return executor
      .run({{.variant = plain.baseline, .watch = run::Watch::files}}, run::time_by_wall_clock)
      .front();
}

ChosenLibrary& choose(ChosenLibraries& chosen, const Library& library, const Workload& workload) {
  ChosenLibrary& entry =
      chosen.try_emplace(library.workload.name, ChosenLibrary{library}).first->second;
  entry.workloads.insert(workload.name);
  return entry;
}

void choose_loaded(const Plan& plan, const PlainBuild& plain, const fs::path& cache,
                   ChosenLibraries& chosen, Progress& progress) {
  PreparedWorkload& prepared = *plain.prepared;
  progress.status(fmt::format("finding the libraries of {}", prepared.workload.name));
  libraries::LibrarySet& library_set = prepared.library_sets.at(plain.baseline);
  const run::Attempt attempt = run_watched(plain, plan.study, cache, progress);
  // A run that failed may have stopped before it loaded all its libraries.
  library_set.failure = attempt.failure;
  if (!attempt.failure && !plain.build.crates.empty()) {
    choose(chosen, plan.libraries->named(std::string(rust_library)), prepared.workload);
  }
  for (const auto& file : attempt.used.loaded_by_build) {
    if (attempt.failure || is_within(file, plain.build.tree)) {
      continue;
    }
    const std::string soname = libraries::soname_of(file);
    // A plug-in has no soname, and is loaded by its path wherever a rebuilt one may lie.
    const std::string name = soname.empty() ? file.filename().string() : soname;
    try {
      if (soname.empty()) {
        fail("it is loaded by its path");
      }
      choose(chosen, plan.libraries->owning(file), prepared.workload);
    } catch (const Error& error) {
      append_new(library_set.notes, {fmt::format("{} was not rebuilt: {}", name, error.what())});
    }
  }
}

} // namespace

std::vector<Variant> rebuilding_variants(const Plan& plan) {
  return filtered(plan.study.variants, [&](const Variant& one) {
    return !one.rebuild.empty() && !plan.unsupported.contains(one.name) &&
           !plan.unsupported.contains(one.baseline);
  });
}

void obtain_source(ChosenLibrary& chosen, const build::Cache& cache, Progress& progress) {
  Workload& workload = chosen.library.workload;
  try {
    chosen.source = cache.add_source(workload.source);
    workload.provenance = {chosen.source->description, chosen.source->sha256};
  } catch (const Error& error) {
    chosen.why_no_source = trim(error.what());
    progress.warn(fmt::format("no source for {}: {}", workload.name, chosen.why_no_source));
  }
}

ChosenLibraries choose_libraries(const Plan& plan, std::vector<PreparedWorkload>& workloads,
                                 const build::Builder& builder, const build::Cache& cache,
                                 unsigned jobs, Progress& progress) {
  ChosenLibraries chosen;
  std::deque<PlainBuild> plain_builds;
  std::vector<PendingBuild> pending;
  for (const Variant& baseline :
       filtered(rebuilding_variants(plan), std::mem_fn(&Variant::is_baseline))) {
    for (auto& prepared : workloads) {
      const Workload& workload = prepared.workload;
      if (prepared.why_no_source || !workload.is_run()) {
        continue;
      }
      for (const auto& name : baseline.rebuild) {
        if (name != all_libraries) {
          choose(chosen, plan.libraries->named(name), workload).is_named = true;
          continue;
        }
        pending.push_back(
            {run::request_for(plan.study, workload, baseline, prepared.sources.at(baseline.name),
                              plan.toolchain_of(baseline)),
             workload.name + " for the system's libraries",
             &plain_builds.emplace_back(PlainBuild{&prepared, baseline.name}).build});
      }
    }
  }
  if (!pending.empty()) {
    make_builds(pending, "trial build", builder, jobs, progress);
  }
  for (const auto& plain : plain_builds) {
    choose_loaded(plan, plain, cache.folder(), chosen, progress);
  }
  if (!chosen.empty()) {
    progress.say(
        fmt::format("libraries to rebuild: {}", fmt::join(std::views::keys(chosen), ", ")));
  }
  for (auto& [name, library] : chosen) {
    obtain_source(library, cache, progress);
  }
  return chosen;
}

} // namespace flagcost::study
