#include "store/documents.hpp"
#include "study/run_study.hpp"

namespace flagcost::study {

ResultFile resume_file(const fs::path& path, Study study) {
  ResultFile file = ResultFile::reopen(path);
  Study stored = file.results().study;
  study.started = stored.started;
  study.settings.seed = stored.settings.seed;
  // An ablation's subsets are not in the plan, because they were proposed after measuring.
  std::ranges::copy_if(
      stored.variants, std::back_inserter(study.variants),
      [](const Variant& variant) { return variant.ablation.role == Role::subset; });
  for (auto& workload : study.workloads) {
    Workload* const found = find_by(stored.workloads, workload.name, &Workload::name);
    if (!found) {
      continue;
    }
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
