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
                            .run = project.run,
                            .run_in_build_folder = project.package.empty(),
                            .cpus = project.cpus,
                            .recipe_folder = fs::current_path(),
                            .metrics = metrics_of(project)};
  if (!project.package.empty()) {
    try {
      recipe::build_by_debian_rules(workload, project.package, workload.recipe_folder);
    } catch (const Error& error) {
      fail("--deb: {}", error.what());
    }
    const fs::path path = (fs::weakly_canonical(workload.source.path) / "").parent_path();
    workload.name = workload.source.path.empty() ? project.package
                                                 : split(path.filename().string(), '_').front();
    workload.run_folder = workload.recipe_folder;
    workload.text = fmt::format("deb: {}\n", project.package);
  } else if (!project.folder.empty()) {
    if (!fs::is_directory(project.folder)) {
      fail("--src: {} is not a folder", project.folder.string());
    }
    workload.name = fs::canonical(project.folder).filename().string();
    workload.source = {.path = project.folder};
    workload.text = fmt::format("build: {}\n", project.build);
  }
  workload.text += fmt::format("run: {}\ncpus: {}", project.run, project.cpus);
  for (const auto& metric : project.metrics) {
    workload.text += "\nmetric: " + metric;
  }
  return workload;
}

} // namespace flagcost::study
