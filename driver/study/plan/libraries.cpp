#include "study/plan/plan.hpp"

namespace flagcost::study {
namespace {

// Adds a copy of each variant that keeps the system's libraries, and has a baseline that does too.
void add_program_alone(Plan& plan) {
  constexpr const char* suffix = "/alone";
  if (2 * plan.study.variants.size() > most_columns) {
    fail("--also-alone: the study would have over {} variants, which is the limit; split it",
         most_columns);
  }
  for (Variant variant : std::vector(plan.study.variants)) {
    if (plan.toolchains.contains(variant.name)) {
      plan.toolchains[variant.name + suffix] = plan.toolchains.at(variant.name);
    }
    if (plan.unsupported.contains(variant.name)) {
      plan.unsupported[variant.name + suffix] = plan.unsupported.at(variant.name);
    }
    variant.name += suffix;
    variant.baseline += suffix;
    variant.rebuild.clear();
    plan.study.variants.push_back(std::move(variant));
  }
}

} // namespace

void plan_libraries(Plan& plan, const recipe::Catalogue& catalogue, const StudyRequest& request) {
  if (request.rebuild.empty()) {
    return;
  }
  plan.libraries.emplace(catalogue.all().libraries);
  for (const auto& name : without(request.rebuild, {std::string(all_libraries)})) {
    with_place("--rebuild", [&] { return plan.libraries->named(name); });
  }
  if (std::ranges::none_of(plan.study.workloads, &Workload::is_run)) {
    fail("--rebuild needs something to run; add --run CMD");
  }
  for (const auto& [variant, toolchain] : plan.toolchains) {
    if (toolchain->identity().dialect.architecture != "x86-64") {
      fail("--rebuild: {} is for another architecture, whose runs are not timed; leave one out",
           variant);
    }
  }
  for (auto& variant : plan.study.variants) {
    variant.rebuild = distinct(request.rebuild);
  }
  if (request.also_alone) {
    add_program_alone(plan);
  }
}

} // namespace flagcost::study
