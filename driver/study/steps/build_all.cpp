#include "measure/run/build_request.hpp"
#include "study/steps/build_queue.hpp"
#include "study/steps/steps.hpp"

namespace flagcost::study {

build::BuildRequest PreparedWorkload::request_for(const Plan& plan, const Variant& variant) const {
  return run::request_for(plan.study, workload, variant, sources.at(variant.name),
                          plan.toolchain_of(variant), library_sets.at(variant.name).files());
}

std::vector<verify::OtherBuild> PreparedWorkload::builds_beside(const Plan& plan,
                                                                const build::Build& own) const {
  std::vector<verify::OtherBuild> others;
  for (const auto& [name, other] : builds) {
    if (!other.tree.empty() && other.tree != own.tree) {
      others.push_back({name, plan.study.variant(name).is_baseline(), &other});
    }
  }
  return others;
}

std::optional<Failure> PreparedWorkload::why_unbuilt(const Plan& plan,
                                                     const std::string& variant) const {
  if (plan.unsupported.contains(variant)) {
    return Failure{Status::unsupported, plan.unsupported.at(variant)};
  }
  if (why_no_source) {
    return Failure{Status::no_source, *why_no_source};
  }
  if (const auto& failure = library_sets.at(variant).failure) {
    return failure;
  }
  const build::Build& build = builds.at(variant);
  if (build.failure) {
    return Failure{build.is_unsupported ? Status::unsupported : Status::build_failed,
                   *build.failure};
  }
  if (build.is_replaced()) {
    return Failure{Status::missing, "another flagcost has replaced its build, as a file that "
                                    "it read has changed; add --resume"};
  }
  return std::nullopt;
}

// The builds go variant by variant, so that it is known early how long each workload takes.
void build_all(const Plan& plan, std::span<PreparedWorkload> workloads,
               const build::Builder& builder, unsigned jobs, Progress& progress) {
  std::vector<PendingBuild> pending;
  for (const auto& variant : plan.study.variants) {
    for (auto& prepared : workloads) {
      const libraries::LibrarySet& libraries = prepared.library_sets.at(variant.name);
      if (prepared.why_no_source || plan.unsupported.contains(variant.name) || libraries.failure) {
        continue;
      }
      pending.push_back({prepared.request_for(plan, variant),
                         fmt::format("{} under {}", prepared.workload.name, variant.name),
                         &prepared.builds[variant.name]});
    }
  }
  make_builds(pending, "build", builder, jobs, progress);
}

} // namespace flagcost::study
