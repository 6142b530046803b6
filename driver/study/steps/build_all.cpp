#include "run/training.hpp"
#include "study/steps/build_queue.hpp"
#include "study/steps/steps.hpp"

namespace flagcost::study {
namespace {

// Makes room for each build in its workload. The list goes variant by variant, so that it is known
// early how long each workload takes to build.
std::vector<PendingBuild> list_builds(const Plan& plan, std::vector<PreparedWorkload>& workloads) {
  const MeasureSettings& settings = plan.study.settings;
  std::vector<PendingBuild> pending;
  for (const auto& variant : plan.study.variants) {
    for (auto& prepared : workloads) {
      const stack::Stack& stack = prepared.stacks.at(variant.name);
      if (prepared.why_no_source || plan.unsupported.contains(variant.name) || stack.failure) {
        continue;
      }
      pending.push_back({{&prepared.workload, &prepared.sources.at(variant.name),
                          variant.is_prebuilt() ? nullptr : plan.toolchains.at(variant.name).get(),
                          variant.flags, settings.long_step_seconds(), stack.files(),
                          run::training_for(plan.study, prepared.workload, variant)},
                         fmt::format("{} under {}", prepared.workload.name, variant.name),
                         &prepared.builds[variant.name]});
    }
  }
  return pending;
}

} // namespace

void build_all(const Plan& plan, std::vector<PreparedWorkload>& workloads,
               const build::Builder& builder, unsigned jobs, Progress& progress) {
  make_builds(list_builds(plan, workloads), "build", builder, jobs, progress);
}

} // namespace flagcost::study
