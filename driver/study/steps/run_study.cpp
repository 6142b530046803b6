#include "study/steps/run_study.hpp"

#include "base/support/environment.hpp"
#include "base/support/file_watch.hpp"
#include "base/support/installation.hpp"
#include "base/support/quantity.hpp"
#include "build/source/fetch.hpp"
#include "study/plan/needs.hpp"
#include "study/steps/libraries.hpp"

#include <cmath>

namespace flagcost::study {
namespace {

// Returns the cores that this process may use, with the preferred one last. Unless the user or
// the result file names that, it is the best on which no other process is at work.
std::vector<int> cpus_to_use(const RunOptions& options) {
  std::vector<int> cpus = usable_cpus();
  if (options.cpu && std::ranges::count(cpus, *options.cpu) == 0) {
    fail("--cpu: this process may not run on CPU {}; its last one is {}", *options.cpu,
         std::ranges::max(cpus));
  }
  std::string preferred = options.cpu ? std::to_string(*options.cpu) : "";
  if (options.resume && !options.cpu) {
    preferred = read_results(options.result_file).study.machine["core"];
  }
  if (preferred.empty()) {
    const auto best_first = std::views::reverse(cpus);
    const auto unused = std::ranges::find_if_not(best_first, has_other_work);
    preferred = unused == best_first.end() ? "" : std::to_string(*unused);
  }
  std::ranges::stable_partition(cpus, [&](int cpu) { return std::to_string(cpu) != preferred; });
  return cpus;
}

void warn_of_surprises(const Plan& plan, Progress& progress) {
  for (const auto& name : build::ignored_variables()) {
    if (!environment_variable(name).empty()) {
      progress.warn(name + " is set, but builds do not inherit it; put its flags in a variant");
    }
  }
  const std::vector<Variant>& variants = plan.study.variants;
  for (const auto& variant : variants) {
    if (plan.unsupported.contains(variant.name)) {
      progress.warn(
          fmt::format("{} is unsupported: {}", variant.name, plan.unsupported.at(variant.name)));
    }
  }
  if (const Strings missing = source::missing_packages(packages_of(plan)); !missing.empty()) {
    progress.warn("the workloads name packages that are not installed; if they fail, add --install "
                  "or run: sudo apt-get install " +
                  join(missing, " "));
  }
  if (variants.size() == 1 && !plan.study.only_tests) {
    progress.warn("the first variant is the baseline, and there is no other to compare with it; "
                  "name both, as in " +
                  std::string(variants.front().is_prebuilt()
                                  ? "--prebuilt old=DIR --prebuilt new=DIR"
                                  : "-v baseline -v retpoline"));
  } else if (!plan.study.only_tests && std::ranges::all_of(variants, &Variant::is_baseline)) {
    progress.warn(
        "each compiler has a baseline of its own, so nothing is compared; to compare "
        "compilers, make a result file with each --cc, and give both to `flagcost report`");
  }
  const Variant& first = variants.front();
  if (!first.is_prebuilt() && std::ranges::any_of(variants, [&](const Variant& other) {
        return other.baseline == first.name &&
               !without(first.mitigations, other.mitigations).empty();
      })) {
    progress.warn(
        fmt::format("{} comes first, so it is the baseline and its own cost is not measured; "
                    "for that, start with -v baseline",
                    first.name));
  }
}

// Obtains the sources, and fills in what the plan leaves open: the options, the machine, the time
// and each workload's provenance.
std::vector<PreparedWorkload> start(Plan& plan, const RunOptions& options,
                                    const build::Cache& cache, Progress& progress) {
  warn_of_surprises(plan, progress);
  Study& study = plan.study;
  std::vector<PreparedWorkload> prepared;
  const std::string node = environment_variable("SLURMD_NODENAME");
  for (auto& workload : study.workloads) {
    prepared.push_back(obtain_sources(workload, study.variants, cache, progress));
    if (study.shard.is_split()) {
      workload.provenance.node = node.empty() ? host_name() : node;
    }
    if (!workload.source.path.empty()) { // `explain` may be started in another folder
      workload.source.path = fs::absolute(workload.source.path);
    }
  }
  study.label = options.label;
  study.title = options.title;
  study.started = utc_now();
  study.program_version = program_version();
  study.command_line = options.command_line;
  study.cache = fs::absolute(options.cache).string();
  study.settings = options.settings;
  study.machine = host_facts();
  return prepared;
}

build::BuilderSettings building_in(const build::Cache& cache, const RunOptions& options) {
  return {cache.folder(), cache.build_set(), options.jobs, options.settings.watches_files};
}

fs::path library_cache(const build::Cache& cache, const RunOptions& options) {
  return options.library_cache.empty() ? cache.folder() : options.library_cache;
}

// A long list of packages gives its results one by one, and is resumed without their builds.
void build_and_test_each(const Plan& plan, std::span<PreparedWorkload> workloads,
                         const build::Builder& builder, ResultFile& file, Progress& progress) {
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    const std::string& name = workloads[index].workload.name;
    if (std::ranges::all_of(plan.study.variants, [&](const Variant& variant) {
          return file.results().build(name, variant.name).tests.is_done;
        })) {
      continue;
    }
    progress.say(fmt::format("testing {} ({} of {})", name, index + 1, workloads.size()));
    build_all(plan, workloads.subspan(index, 1), builder, builder.settings().jobs, progress);
    test_workload(plan, workloads[index], builder, file, progress);
  }
}

void measure_all(const Plan& plan, const std::vector<PreparedWorkload>& prepared,
                 const std::vector<int>& cpus, const build::Cache& cache, const RunOptions& options,
                 ResultFile& file, Progress& progress) {
  const std::vector<Workload>& workloads = plan.study.workloads;
  const double seconds_each = options.settings.runs > 0 ? 0 : options.settings.max_seconds;
  const double total =
      plan.total_seconds > 0 && !options.has_max_time ? plan.total_seconds : HUGE_VAL;
  const Stopwatch clock;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    progress.say(fmt::format("{} {} ({} of {})", workloads[i].is_run() ? "measuring" : "auditing",
                             workloads[i].name, i + 1, workloads.size()));
    // A workload gets an equal share of the time that is left, and never less than at the start.
    const auto left = static_cast<double>(workloads.size() - i);
    const double share =
        std::max((total - clock.seconds()) / left, total / static_cast<double>(workloads.size()));
    measure_workload(
        plan, prepared[i], cpus, building_in(cache, options),
        {.seconds_after = std::min(seconds_each, share) * (left - 1),
         .seconds_allotted = share,
         .seconds_per_small_effect = options.has_max_time ? 0 : options.settings.max_seconds},
        file, progress);
  }
}

} // namespace

Fetched fetch_sources(Plan plan, const RunOptions& options, Progress& progress) {
  const build::Cache cache(options.cache, holds_results, progress);
  std::vector<PreparedWorkload> prepared = start(plan, options, cache, progress);
  Fetched fetched{plan.study};
  for (const auto& [name, chosen] :
       choose_libraries(plan, prepared, build::Builder(building_in(cache, options)), cache,
                        options.jobs, progress)) {
    if (chosen.source && !chosen.is_named) {
      fetched.found_libraries.push_back(name);
    }
  }
  return fetched;
}

void build_libraries_of(Plan plan, std::size_t variant, const RunOptions& options,
                        Progress& progress) {
  const build::Cache cache(options.cache, holds_results, progress);
  plan.study.variants = {plan.study.variants.at(variant)};
  ChosenLibraries libraries;
  for (const auto& name : without(plan.study.variants[0].rebuild, {std::string(all_libraries)})) {
    obtain_source(libraries[name] = {plan.libraries->named(name)}, cache, progress);
  }
  build_libraries(plan, libraries, library_cache(cache, options), options.jobs, progress);
}

Results run_study(Plan plan, const RunOptions& options, Progress& progress) {
  if (const auto reason =
          options.settings.watches_files ? why_files_cannot_be_watched() : std::nullopt) {
    fail("cannot watch which files builds and runs use ({}). Allow ptrace, which a debugger, a "
         "container or kernel.yama.ptrace_scope above 1 may prevent; or add --no-watch to go on "
         "without that proof",
         *reason);
  }
  const std::vector<int> cpus = cpus_to_use(options);
  build::Cache cache(options.cache, holds_results, progress);
  std::vector<PreparedWorkload> prepared = start(plan, options, cache, progress);
  plan.study.machine = with_core(plan.study.machine, cpus.back());
  ResultFile file = options.resume
                        ? resume_file(options.result_file, plan.study, options.cpu.has_value())
                        : ResultFile::create(options.result_file, plan.study);
  file.set_finished(false);
  {
    const build::Builder builder(building_in(cache, options));
    ChosenLibraries libraries =
        choose_libraries(plan, prepared, builder, cache, options.jobs, progress);
    build_libraries(plan, libraries, library_cache(cache, options), options.jobs, progress);
    assemble_library_sets(plan, libraries, prepared, progress);
    if (plan.study.only_tests) {
      build_and_test_each(plan, prepared, builder, file, progress);
      file.set_finished(true);
      return file.results();
    }
    build_all(plan, prepared, builder, options.jobs, progress);
    for (const PreparedWorkload& one : prepared) {
      if (!one.workload.build.test.empty()) {
        test_workload(plan, one, builder, file, progress);
      }
    }
  }

  cache.start_measuring();
  try {
    measure_all(plan, prepared, cpus, cache, options, file, progress);
  } catch (...) {
    file.save();
    throw;
  }
  file.set_finished(true);
  return file.results();
}

Results run_aside(const Plan& plan, RunOptions options) {
  Progress progress(Progress::Lines::pass);
  const TemporaryFolder folder;
  options.result_file = folder / "aside.db";
  options.resume = false;
  return run_study(plan, options, progress);
}

} // namespace flagcost::study
