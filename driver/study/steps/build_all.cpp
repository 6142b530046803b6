#include "measure/run/build_request.hpp"
#include "study/steps/build_queue.hpp"
#include "study/steps/steps.hpp"

namespace flagcost::study {

// The builds go variant by variant, so that it is known early how long each workload takes.
void build_all(const Plan& plan, std::vector<PreparedWorkload>& workloads,
               const build::Builder& builder, unsigned jobs, Progress& progress) {
  std::vector<PendingBuild> pending;
  for (const auto& variant : plan.study.variants) {
    for (auto& prepared : workloads) {
      const libraries::LibrarySet& libraries = prepared.library_sets.at(variant.name);
      if (prepared.why_no_source || plan.unsupported.contains(variant.name) || libraries.failure) {
        continue;
      }
      pending.push_back({run::request_for(plan.study, prepared.workload, variant,
                                          prepared.sources.at(variant.name),
                                          plan.toolchain_of(variant), libraries.files()),
                         fmt::format("{} under {}", prepared.workload.name, variant.name),
                         &prepared.builds[variant.name]});
    }
  }
  make_builds(pending, "build", builder, jobs, progress);
}

} // namespace flagcost::study
