#include "study/project.hpp"

#include "recipe/debian_rules.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace flagcost::study {
namespace {

std::vector<recipe::Metric> metrics_of(const Project& project) {
  std::vector<recipe::Metric> metrics;
  for (const auto& text : project.metrics) {
    try {
      metrics.push_back(recipe::metric_from_option(text));
    } catch (const Error& error) {
      fail("--metric: {}", error.what());
    }
    if (std::ranges::count(metrics, metrics.back().name, &recipe::Metric::name) > 1) {
      fail("--metric: there are two metrics '{}'; rename one", metrics.back().name);
    }
  }
  return metrics.empty() ? std::vector{recipe::time_metric()} : metrics;
}

} // namespace

recipe::Workload workload_of(const Project& project) {
  recipe::Workload workload{.name = "prebuilt",
                            .build = project.build,
                            .test = project.test,
                            .run_in_build_folder = project.package.empty()};
  if (!project.package.empty()) {
    try {
      workload = recipe::debian_workload(project.package, fs::current_path());
    } catch (const Error& error) {
      fail("--deb: {}", error.what());
    }
    workload.run_folder = fs::current_path();
  } else if (!project.folder.empty()) {
    if (!fs::is_directory(project.folder)) {
      fail("--src: {} is not a folder", project.folder.string());
    }
    workload.name = fs::canonical(project.folder).filename().string();
    workload.source = {.path = project.folder};
    workload.text = fmt::format("build: {}\n", project.build);
  }
  if (project.run.empty()) {
    return workload;
  }
  workload.run = project.run;
  workload.cpus = project.cpus;
  workload.recipe_folder = fs::current_path();
  workload.metrics = metrics_of(project);
  workload.check = {};
  workload.text += fmt::format("run: {}\ncpus: {}", project.run, project.cpus);
  for (const auto& metric : project.metrics) {
    workload.text += "\nmetric: " + metric;
  }
  return workload;
}

} // namespace flagcost::study
