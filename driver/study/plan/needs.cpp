#include "study/plan/needs.hpp"

#include "base/support/quantity.hpp"
#include "build/shim/command_line.hpp"

#include <cmath>
#include <set>

namespace flagcost::study {
namespace {

// Counts the work of a workload's builds in whole builds. One that differs from another only in
// its assembler flags or its link flags shares the compilations.
double builds_worth(const Plan& plan) {
  constexpr double share_without_compiling = 0.5;
  std::set<Strings> compilations;
  std::set<Strings> builds;
  for (const Variant& variant : plan.study.variants) {
    if (!variant.is_prebuilt() && !plan.unsupported.contains(variant.name)) {
      Strings flags = variant.flags.compile;
      flags.push_back(variant.tools.compiler_path);
      compilations.insert(shim::CommandLine(flags).words_without({shim::Purpose::assembler}));
      append(flags, variant.flags.link);
      builds.insert(flags);
    }
  }
  return static_cast<double>(compilations.size()) +
         share_without_compiling * static_cast<double>(builds.size() - compilations.size());
}

std::string in_minutes(double seconds) {
  return fmt::format("{:.0f} min", std::ceil(seconds / 60));
}

} // namespace

Strings packages_of(const Plan& plan) {
  Strings packages;
  for (const Workload& workload : plan.study.workloads) {
    append_new(packages, workload.build.packages);
  }
  return packages;
}

std::optional<std::string> estimate_time(const Plan& plan, const MeasureSettings& settings,
                                         unsigned jobs) {
  constexpr double least_seconds = 180;
  std::set<std::string> recipes; // the workloads that one recipe gives share their builds
  double one_variant = 0;
  Strings unknown;
  for (const Workload& workload : plan.study.workloads) {
    if (recipes.insert(workload.family).second) {
      one_variant += workload.build.usual_cpu_seconds;
      append(unknown, workload.build.usual_cpu_seconds > 0 ? Strings() : Strings{workload.family});
    }
  }
  const double building = one_variant * builds_worth(plan) / jobs;
  if (building < least_seconds) {
    return std::nullopt;
  }
  const auto measured = std::ranges::count_if(plan.study.workloads, &Workload::is_run);
  return fmt::format(
      "with an empty cache, expect about {} of building on {}{}, and then {}", in_minutes(building),
      counted(jobs, "core"), unknown.empty() ? "" : " (without " + join(unknown, ", ") + ")",
      settings.runs > 0 ? counted(settings.runs, "round") + " of each workload"
                        : in_minutes(settings.max_seconds * static_cast<double>(measured)) +
                              " of measuring, or more if runs are slow or effects small");
}

} // namespace flagcost::study
