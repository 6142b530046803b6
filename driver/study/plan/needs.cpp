#include "study/plan/needs.hpp"

#include "base/support/installation.hpp"
#include "base/support/process.hpp"
#include "base/support/quantity.hpp"
#include "build/shim/command_line.hpp"

#include <cmath>
#include <set>

namespace flagcost::study {
namespace {

// Counts the work of a workload's builds in whole builds. One that differs from another only in
// its assembler flags or its link flags shares the compilations.
double builds_worth(const Plan& plan) {
  constexpr double share_without_compiling = 0.25;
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

bool is_built_in(const Workload& workload) {
  std::error_code missing;
  return fs::equivalent(workload.run.recipe_folder, data_folder() / "recipes/workloads", missing);
}

// The built-in recipes give the times of one machine. A short compilation shows how many times as
// long builds take on this one, with this compiler.
double slowness_of(const std::string& compiler) {
  constexpr double usual_seconds = 0.115;
  constexpr int trials = 5;
  const fs::path code = data_folder() / "workloads";
  double seconds = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const Captured compiled = capture({.arguments = {compiler, "-O2", "-I", code, "-S", "-o", "-",
                                                     code / "x264-like/kernels_c.c"}});
    seconds += compiled.ok() ? compiled.outcome.cpu_seconds : usual_seconds;
  }
  return seconds / (trials * usual_seconds);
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
  constexpr double least_seconds = 120;
  std::set<std::string> recipes; // the workloads that one recipe gives share their builds
  double built_in_seconds = 0;
  double own_seconds = 0;
  Strings unknown;
  for (const Workload& workload : plan.study.workloads) {
    if (recipes.insert(workload.family).second) {
      (is_built_in(workload) ? built_in_seconds : own_seconds) += workload.build.usual_cpu_seconds;
      append(unknown, workload.build.usual_cpu_seconds > 0 ? Strings() : Strings{workload.family});
    }
  }
  const double builds_per_core = builds_worth(plan) / jobs;
  if ((built_in_seconds + own_seconds) * builds_per_core < least_seconds) {
    return std::nullopt;
  }
  const double slowness = slowness_of(plan.study.variants.front().tools.compiler_path);
  const double building = (built_in_seconds * slowness + own_seconds) * builds_per_core;
  const auto measured = std::ranges::count_if(plan.study.workloads, &Workload::is_run);
  return fmt::format(
      "with an empty cache, expect about {} of building on {}{}, and then {}", in_minutes(building),
      counted(jobs, "core"), unknown.empty() ? "" : " (without " + join(unknown, ", ") + ")",
      settings.runs > 0 ? counted(settings.runs, "round") + " of each workload"
                        : in_minutes(settings.max_seconds * static_cast<double>(measured)) +
                              " of measuring, or more if runs are slow or effects small");
}

} // namespace flagcost::study
