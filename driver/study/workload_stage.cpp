#include "study/workload_stage.hpp"

#include "measure/schedule.hpp"
#include "study/admission.hpp"
#include "study/sites.hpp"
#include "support/diagnostics.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace flagcost::study {
namespace {

std::vector<int> cpus_for(const recipe::Workload& recipe, const std::vector<int>& cpus,
                          Progress& progress) {
  const std::size_t count =
      recipe.cpus == 0 ? cpus.size() : std::min<std::size_t>(recipe.cpus, cpus.size());
  if (recipe.cpus > cpus.size()) {
    progress.warn(fmt::format("{} asks for {} cores and gets {}", recipe.name, recipe.cpus, count));
  }
  return {cpus.end() - static_cast<std::ptrdiff_t>(count), cpus.end()};
}

// Returns why it failed, or nothing.
std::string make_input(const Prepared& workload, const std::string& baseline,
                       const fs::path& folder, Environment environment, double seconds) {
  environment["BASELINE"] = workload.builds.at(baseline).front().tree.string();
  const Captured made = capture({.arguments = shell_script(workload.recipe->input),
                                 .folder = folder,
                                 .environment = environment,
                                 .timeout_seconds = seconds,
                                 .output_limit = std::int64_t{64} << 20U});
  if (is_disk_full(folder)) {
    throw DiskFull(fmt::format("the disk ran full under the input of {}; free some space, or "
                               "choose another --cache",
                               workload.recipe->name));
  }
  return made.ok()
             ? ""
             : fmt::format("the input step {}: {}", describe(made.outcome), gist_of(made.err));
}

} // namespace

void measure_workload(const Prepared& workload, const std::vector<Column>& columns,
                      const std::vector<int>& cpus, const fs::path& cache, ResultFile& file,
                      Progress& progress, double seconds_after) {
  const recipe::Workload& recipe = *workload.recipe;
  const StudyRecord& study = file.results().study;
  const TemporaryFolder input(cache / "tmp");
  measure::Site common{.workload = &recipe,
                       .cpus = cpus_for(recipe, cpus, progress),
                       .timeout_seconds = study.settings.timeout_seconds};
  common.environment = variables_of(recipe, input.path(), common.cpus.size());
  measure::LaunchExecutor executor(recipe, sites_of(workload, columns, common));
  measure::Runs runs(executor, file,
                     *std::ranges::find(study.workloads, recipe.name, &WorkloadRecord::name));
  const auto give_up_all = [&](Status status, const std::string& reason) {
    for (const auto& column : columns) {
      runs.give_up(column.record.name, status, reason);
    }
  };
  store_early_failures(workload, columns, runs);

  const auto first = std::ranges::find_if(
      columns, [&](const Column& column) { return !runs.has_failed(column.record.name); });
  if (!recipe.input.empty() && first != columns.end()) {
    const std::string problem = make_input(workload, first->record.name, input.path(),
                                           common.environment, study.settings.long_step_seconds());
    if (!problem.empty()) {
      give_up_all(Status::build_failed, problem);
    }
  }
  const std::string input_hash = source::hash_tree(input.path());
  const Strings admitted = admit(workload, columns, executor, runs);
  if (source::hash_tree(input.path()) != input_hash) {
    give_up_all(Status::run_failed,
                "the runs change $INPUT, so no two would do the same work; copy it in 'setup'");
    return;
  }
  measure::measure_variants(runs, recipe, admitted, progress, seconds_after);
}

} // namespace flagcost::study
