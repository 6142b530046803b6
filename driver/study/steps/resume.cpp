#include "base/recipe/recipe.hpp"
#include "results/store/documents.hpp"
#include "study/steps/run_study.hpp"

namespace flagcost::study {

namespace {

// A suite's benchmarks, and the loops of flagcost.h with their counts, are not in the plan, because
// trial runs found them.
void take_over_rows(const Workload& stored, Workload& planned) {
  if (stored.metrics.empty()) { // its builds turned out to be for another architecture
    planned.metrics.clear();
    planned.check = stored.check;
  }
  if ((stored.is_suite() || (stored.is_sliced() && !planned.is_sliced())) &&
      names_of(planned.metrics) == Strings{recipe::time_metric().name}) {
    planned.parts = stored.parts;
    planned.check.whole_stdout &= !stored.is_suite();
    planned.metrics = stored.metrics;
    planned.outside_loops = stored.outside_loops;
  }
  for (auto& metric : planned.metrics) {
    if (const Metric* earlier = find_by(stored.metrics, metric.name, &Metric::name)) {
      metric.slicing = earlier->slicing;
    }
  }
}

} // namespace

ResultFile resume_file(const fs::path& path, Study study, bool core_was_chosen) {
  ResultFile file = ResultFile::reopen(path);
  Study stored = file.results().study;
  study.started = stored.started;
  study.title = study.title.empty() ? stored.title : study.title;
  study.settings.seed = stored.settings.seed;
  // Without --layouts the stored value holds, since the default was another in format 3.
  if (study.settings.layouts == 0) {
    study.settings.layouts = stored.settings.layouts;
  }
  // An ablation's subsets are not in the plan, because they were proposed after measuring.
  std::ranges::copy_if(
      stored.variants, std::back_inserter(study.variants),
      [](const Variant& variant) { return variant.ablation.role == Role::subset; });
  for (auto& workload : study.workloads) {
    Workload* const found = find_by(stored.workloads, workload.name, &Workload::name);
    if (!found) {
      continue;
    }
    take_over_rows(*found, workload);
    Provenance& was = found->provenance;
    Provenance& is = workload.provenance;
    if (is.node.empty()) { // a merged file is resumed as a whole study, and keeps its nodes' names
      is.node = was.node;
    }
    if (was.source_sha256.empty()) { // a source that could not be had before may be there now
      was.source = is.source;
      was.source_sha256 = is.source_sha256;
    }
  }
  // A study that was started without a record of its core goes on without one. A job may be given
  // another core than before, which will do if it is of the same type.
  std::erase_if(study.machine, [&](const auto& fact) {
    return fact.first.starts_with("core") && !stored.machine.contains(fact.first);
  });
  if (stored.machine.contains("core") && !core_was_chosen) {
    study.machine["core"] = stored.machine.at("core");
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

} // namespace flagcost::study
