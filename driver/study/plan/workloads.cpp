#include "study/plan/plan.hpp"

#include <set>

namespace flagcost::study {
namespace {

std::vector<Metric> metrics_of(const Project& project) {
  std::vector<Metric> metrics;
  for (const auto& text : project.metrics) {
    metrics.push_back(with_place("--metric", [&] { return recipe::metric_from_option(text); }));
    if (std::ranges::count(metrics, metrics.back().name, &Metric::name) > 1) {
      fail("--metric: there are two metrics '{}'; rename one", metrics.back().name);
    }
  }
  return metrics.empty() ? std::vector{recipe::time_metric()} : metrics;
}

Workload workload_of(const Project& project) {
  Workload workload{.name = "prebuilt",
                    .build = {.script = project.build, .test = project.test},
                    .run = {.in_build_folder = project.package.empty()}};
  if (!project.package.empty()) {
    workload = with_place(
        "--deb", [&] { return recipe::debian_workload(project.package, fs::current_path()); });
    workload.run.folder = fs::current_path();
  } else if (!project.folder.empty()) {
    if (!fs::is_directory(project.folder)) {
      fail("--src: {} is not a folder", project.folder.string());
    }
    workload.name = fs::canonical(project.folder).filename().string();
    workload.source = {.path = project.folder};
    workload.recipe = fmt::format("build: {}\n", project.build);
  }
  if (project.run.empty()) {
    return workload;
  }
  workload.run.setup = project.setup;
  workload.run.script = project.run;
  workload.run.cpus = project.cpus;
  workload.run.recipe_folder = fs::current_path();
  workload.metrics = metrics_of(project);
  workload.suite = with_place(
      "--suite", [&] { return recipe::suite_for(project.suite, !project.metrics.empty()); });
  workload.check = {.whole_stdout = project.check.empty(), .pattern = project.check};
  workload.recipe += fmt::format("run: {}\ncpus: {}", project.run, project.cpus);
  for (const auto& metric : project.metrics) {
    workload.recipe += "\nmetric: " + metric;
  }
  workload.recipe += project.setup.empty() ? "" : "\nsetup: " + project.setup;
  workload.recipe += project.check.empty() ? "" : "\ncheck: " + project.check;
  return workload;
}

void replace_sources(std::vector<Workload>& workloads, const Strings& sources) {
  for (const auto& source : sources) {
    const auto equals = source.find('=');
    if (equals == std::string::npos || equals + 1 == source.size()) {
      fail("--source: write it as WORKLOAD=PATH, not '{}'", source);
    }
    const std::string name = source.substr(0, equals);
    require_known(name, names_of(workloads), "--source: this study has no workload '{}'", name);
    for (auto& workload : workloads) {
      if (workload.name == name) {
        workload.source = {.path = source.substr(equals + 1)};
      }
    }
  }
}

void select_metrics(std::vector<Workload>& workloads, const Strings& extra) {
  Strings offered;
  for (auto& workload : workloads) {
    append(offered, names_of(filtered(workload.metrics, &Metric::on_request)));
    std::erase_if(workload.metrics, [&](const Metric& metric) {
      return metric.on_request && !contains(extra, metric.name);
    });
  }
  for (const auto& name : extra) {
    if (offered.empty()) {
      fail("--with: no workload here gives '{}' on request; `flagcost list` shows those that do",
           name);
    }
    require_known(name, offered, "--with: no workload here gives '{}' on request", name);
  }
}

// Drops the steps that the request does not ask for.
void select_steps(Workload& workload, const StudyRequest& request) {
  if (!request.check_output) {
    workload.check = {.whole_stdout = false};
  }
  if (!request.run_tests) {
    workload.build.test.clear();
  }
  if (request.only_tests) {
    workload.recipe += "\ntest: " + workload.build.test;
    workload.run = {.recipe_folder = workload.run.recipe_folder.empty()
                                         ? fs::current_path()
                                         : workload.run.recipe_folder};
    workload.metrics.clear();
  }
  if (!request.prebuilt.empty()) {
    workload.build = {.installed_in = "."};
  } else if (workload.build.script.empty()) {
    fail("{} has no 'source' and 'build'; add them, or name builds made elsewhere with --prebuilt "
         "NAME=DIR",
         workload.name);
  }
}

} // namespace

std::vector<Workload> plan_workloads(const recipe::Catalogue& catalogue,
                                     const recipe::StudyRecipe& study, const StudyRequest& request,
                                     std::size_t columns) {
  std::vector<Workload> chosen;
  if (request.project) {
    chosen.push_back(workload_of(*request.project));
  }
  for (const auto& package : request.packages) {
    chosen.push_back(workload_of({.package = package}));
  }
  for (const auto& name : study.workloads) {
    chosen.push_back(catalogue.workload_from_expression(name));
  }
  append(chosen, study.packages);
  replace_sources(chosen, request.sources);
  select_metrics(chosen, request.extra_metrics);

  std::vector<Workload> workloads;
  std::set<std::string> names;
  std::size_t rows = 0;
  for (auto& workload : chosen) {
    select_steps(workload, request);
    for (auto& one : recipe::expand_parameters(workload)) {
      if (!names.insert(one.name).second) {
        fail("the workload '{}' is named twice; leave one out or rename it", one.name);
      }
      rows += std::max<std::size_t>(one.metrics.size(), 1);
      if (rows * columns > most_cells) {
        fail("the study has over {} cells (rows × variants), which is the limit; split it",
             most_cells);
      }
      workloads.push_back(std::move(one));
    }
  }
  if (request.run_tests &&
      std::ranges::all_of(workloads, [](const auto& one) { return one.build.test.empty(); })) {
    fail("{}no workload here has a test step; add the key 'test' to its recipe, or use --deb, or "
         "--src with --test-command",
         request.only_tests ? "" : "--test: ");
  }
  return workloads;
}

} // namespace flagcost::study
