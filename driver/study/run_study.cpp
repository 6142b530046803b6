#include "study/run_study.hpp"

#include "recipe/stored.hpp"
#include "source/debian.hpp"
#include "store/documents.hpp"
#include "study/build_stage.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/installation.hpp"

#include <fmt/chrono.h>

#include <algorithm>

namespace flagcost::study {
namespace {

void copy_ready_builds(const Plan& plan, const Workplace& workplace, Prepared& workload) {
  Strings hashes;
  for (const auto& column : plan.columns) {
    auto& copy = workload.ready_builds[column.record.name];
    copy = copy_ready_build(column.ready_build, workplace);
    hashes.push_back(copy.sha256);
  }
  workload.source = {.sha256 = sha256_of_fields(hashes), .description = "built elsewhere"};
}

std::vector<Prepared> obtain_sources(const Plan& plan, const Workplace& workplace,
                                     Progress& progress) {
  std::vector<Prepared> workloads;
  for (const auto& recipe : plan.workloads) {
    Prepared& workload = workloads.emplace_back(Prepared{.recipe = &recipe});
    if (recipe.build.empty()) {
      copy_ready_builds(plan, workplace, workload);
      continue;
    }
    try {
      workload.source =
          source::obtain(recipe.source, workplace.cache(), workplace.not_sources(), [&] {
            progress.say("fetching " + source::describe_remote(recipe.source));
          });
    } catch (const Error& error) {
      workload.source_problem =
          fmt::format("{}. Give a folder, archive or .dsc file with --source {}=PATH",
                      trim(error.what()), split(recipe.name, ':').front());
      progress.warn(fmt::format("no source for {}: {}", recipe.name, workload.source_problem));
    }
  }
  return workloads;
}

StudyRecord record_of(const Plan& plan, const std::vector<Prepared>& workloads,
                      const RunOptions& options) {
  StudyRecord study{.name = plan.name,
                    .label = options.label,
                    .recipe = plan.recipe,
                    .started =
                        fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
                    .program_version = std::string(program_version()),
                    .command_line = options.command_line,
                    .cache = fs::absolute(options.cache).string(),
                    .settings = options.settings,
                    .machine = host_facts(),
                    .shard = plan.shard};
  const std::string node = environment_variable("SLURMD_NODENAME");
  std::ranges::transform(plan.columns, std::back_inserter(study.variants), &Column::record);
  for (const auto& workload : workloads) {
    const recipe::Workload& recipe = *workload.recipe;
    WorkloadRecord record{.name = recipe.name,
                          .description = recipe.description,
                          .output_checked =
                              recipe.check.checks_anything() || !recipe.verify.empty(),
                          .source = workload.source ? workload.source->description : "",
                          .source_sha256 = workload.source ? workload.source->sha256 : "",
                          .recipe = recipe.text,
                          .definition = recipe::to_stored(recipe)};
    if (!plan.shard.plan_sha256.empty()) {
      record.node = node.empty() ? host_name() : node;
    }
    for (const auto& metric : recipe.metrics) {
      record.metrics.push_back({metric.name, metric.unit, metric.better == recipe::Better::higher});
    }
    study.workloads.push_back(std::move(record));
  }
  return study;
}

ResultFile resume_file(const fs::path& path, StudyRecord study) {
  ResultFile file = ResultFile::reopen(path);
  StudyRecord stored = file.results().study;
  study.started = stored.started;
  study.settings.seed = stored.settings.seed;
  // An ablation's subsets were added after the plan.
  std::ranges::copy_if(stored.variants, std::back_inserter(study.variants),
                       [](const VariantRecord& variant) { return variant.role == "subset"; });
  for (auto& was : stored.workloads) { // a source that could not be had may arrive now
    const auto is = std::ranges::find(study.workloads, was.name, &WorkloadRecord::name);
    if (is != study.workloads.end() && is->node.empty()) { // of a merged file
      is->node = was.node;
    }
    if (was.source_sha256.empty() && is != study.workloads.end()) {
      was.source = is->source;
      was.source_sha256 = is->source_sha256;
    }
  }
  Strings differences = study_differences(stored, study);
  if (differences.empty() && stored.variants.front().name != study.variants.front().name) {
    differences.emplace_back("the baseline changed");
  }
  if (!differences.empty()) {
    fail("cannot resume {}, because new samples would not be comparable with its own: {}. Undo "
         "that, or start a new file",
         path.string(), join(differences, "; "));
  }
  file.set_study(study);
  return file;
}

std::vector<int> cpus_to_use(const std::optional<int>& preferred) {
  std::vector<int> cpus = usable_cpus();
  if (preferred) {
    if (std::erase(cpus, *preferred) == 0) {
      fail("--cpu: this process may not run on CPU {}; its last one is {}", *preferred,
           cpus.back());
    }
    cpus.push_back(*preferred);
  }
  return cpus;
}

void warn_of_surprises(const Plan& plan, Progress& progress) {
  for (const auto& name : build::ignored_variables()) {
    if (!environment_variable(name).empty()) {
      progress.warn(name + " is set, but builds do not inherit it; put its flags in a variant");
    }
  }
  for (const auto& column : plan.columns) {
    if (!column.flags.unsupported.empty()) {
      progress.warn(
          fmt::format("{} is unsupported: {}", column.record.name, column.flags.unsupported));
    }
  }
  Strings packages;
  for (const auto& workload : plan.workloads) {
    append_new(packages, workload.build.empty() ? Strings() : workload.packages);
  }
  if (const Strings missing = source::missing_packages(packages); !missing.empty()) {
    progress.warn("the workloads name packages that are not installed; if they fail: sudo apt-get "
                  "install " +
                  join(missing, " "));
  }
  if (plan.columns.size() == 1) {
    progress.warn("the first variant is the baseline, and there is no other to compare with it; "
                  "name both, as in " +
                  std::string(plan.columns.front().ready_build.empty()
                                  ? "-v baseline -v retpoline"
                                  : "--prebuilt old=DIR --prebuilt new=DIR"));
  }
}

} // namespace

source::Snapshot copy_ready_build(const fs::path& folder, const Workplace& workplace) {
  const auto is_no_part = [other = workplace.not_sources()](const fs::path& entry) {
    return entry.filename() == ".git" || other(entry);
  };
  return source::SourceCache(workplace.cache()).add(folder, is_no_part, "");
}

StudyRecord fetch_sources(const Plan& plan, const RunOptions& options, Progress& progress) {
  const Workplace workplace(options.cache, progress);
  warn_of_surprises(plan, progress);
  return record_of(plan, obtain_sources(plan, workplace, progress), options);
}

Results run_study(const Plan& plan, const RunOptions& options, Progress& progress) {
  const std::vector<int> cpus = cpus_to_use(options.cpu);
  Workplace workplace(options.cache, progress);
  const fs::path& cache = workplace.cache();
  warn_of_surprises(plan, progress);
  std::vector<Prepared> workloads = obtain_sources(plan, workplace, progress);
  const StudyRecord study = record_of(plan, workloads, options);
  ResultFile file = options.resume ? resume_file(options.result_file, study)
                                   : ResultFile::create(options.result_file, study);
  file.set_finished(false);
  build_all(workloads, plan.columns, options.settings, build::Builder(cache, options.jobs),
            options.jobs, progress);

  workplace.start_measuring();
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    const double each = options.settings.runs > 0 ? 0 : options.settings.max_seconds;
    progress.say(fmt::format("{} {} ({} of {})",
                             plan.workloads[i].run.empty() ? "auditing" : "measuring",
                             plan.workloads[i].name, i + 1, workloads.size()));
    measure_workload(workloads[i], plan.columns, cpus, cache, file, progress,
                     each * static_cast<double>(workloads.size() - i - 1));
  }
  file.set_finished(true);
  return file.results();
}

} // namespace flagcost::study
