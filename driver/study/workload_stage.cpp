#include "study/workload_stage.hpp"

#include "measure/schedule.hpp"
#include "study/admission.hpp"
#include "study/sites.hpp"

#include <algorithm>

namespace flagcost::study {

void measure_workload(const Prepared& workload, const std::vector<Column>& columns,
                      const std::vector<int>& cpus, const fs::path& cache, ResultFile& file,
                      Progress& progress, double seconds_after) {
  const recipe::Workload& recipe = *workload.recipe;
  const StudyRecord& study = file.results().study;
  const TemporaryFolder input(cache / "tmp");
  const measure::Site common = common_site(recipe, input.path(), cpus, study.settings, progress);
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
  if (!recipe.run.empty()) {
    measure::measure_variants(runs, recipe, admitted, progress, seconds_after);
  }
}

} // namespace flagcost::study
