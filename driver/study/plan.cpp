#include "study/plan.hpp"

#include "audit/audit.hpp"
#include "recipe/parameters.hpp"
#include "study/columns.hpp"
#include "study/project.hpp"
#include "support/error.hpp"
#include "support/installation.hpp"

#include <algorithm>

namespace flagcost::study {
namespace {

using recipe::Catalogue;
using recipe::Reference;

template <typename Definition>
std::vector<Reference> names_in(const std::vector<Definition>& definitions, const std::string& file,
                                std::string_view kind) {
  if (definitions.empty()) {
    fail("{0} defines no {1}; start one with a line like [{1}.my-name]", file, kind);
  }
  std::vector<Reference> names;
  names.reserve(definitions.size());
  for (const auto& definition : definitions) {
    names.push_back({definition.name, file});
  }
  return names;
}

// Command-line arguments as names; a file stands for all that it defines of this kind.
template <typename Definition>
std::vector<Reference> expand(Catalogue& catalogue, const Strings& arguments,
                              std::vector<Definition> recipe::File::* list, std::string_view kind,
                              const std::string& option) {
  std::vector<Reference> names;
  for (const auto& argument : arguments) {
    if (recipe::names_recipe_file(argument)) {
      std::ranges::copy(names_in(catalogue.add_file(argument).*list, argument, kind),
                        std::back_inserter(names));
    } else {
      names.push_back({argument, option});
    }
  }
  return names;
}

recipe::Study choose_study(Catalogue& catalogue, const Request& request) {
  if (request.project && (!request.study.empty() || !request.workloads.empty())) {
    fail("--run describes the workload, so it goes with neither a study nor -w; name variants with "
         "-v");
  }
  if (!request.ready_builds.empty() && !request.project && request.study.empty() &&
      request.workloads.empty()) {
    fail("--prebuilt needs something to run; add --run CMD, or -w WORKLOAD");
  }
  const auto names = expand(catalogue, {request.study.empty() ? "default" : request.study},
                            &recipe::File::studies, "study", "run");
  if (names.size() > 1) {
    fail("{0} defines several studies; choose one with: flagcost run {1} --recipes {0}",
         request.study, names.front().name);
  }
  recipe::Study study = catalogue.study(names.front());
  if (request.project) {
    return {.name = "project", .variants = study.variants};
  }
  return study;
}

void replace_sources(std::vector<recipe::Workload>& workloads, const Strings& sources) {
  Strings names;
  std::ranges::transform(workloads, std::back_inserter(names), &recipe::Workload::name);
  for (const auto& source : sources) {
    const auto equals = source.find('=');
    if (equals == std::string::npos || equals + 1 == source.size()) {
      fail("--source: write it as WORKLOAD=PATH, not '{}'", source);
    }
    const std::string name = source.substr(0, equals);
    if (!contains(names, name)) {
      fail("--source: this study has no workload '{}'; {}", name, suggestion(name, names));
    }
    for (auto& workload : workloads) {
      if (workload.name == name) {
        workload.source = {.path = source.substr(equals + 1)};
      }
    }
  }
}

void select_metrics(std::vector<recipe::Workload>& workloads, const Strings& extra) {
  Strings offered;
  for (auto& workload : workloads) {
    std::erase_if(workload.metrics, [&](const recipe::Metric& metric) {
      if (metric.on_request) {
        offered.push_back(metric.name);
      }
      return metric.on_request && !contains(extra, metric.name);
    });
  }
  for (const auto& name : extra) {
    if (!contains(offered, name)) {
      fail("--with: no workload here gives '{}' on request; {}", name,
           offered.empty() ? "`flagcost list` shows those that do" : suggestion(name, offered));
    }
  }
}

template <typename Definition>
void add_once(std::vector<Definition>& list, Definition definition, const Reference& reference) {
  if (std::ranges::count(list, definition.name, &Definition::name) > 0) {
    fail("{}: '{}' is named twice; leave one out or rename it", reference.place, definition.name);
  }
  list.push_back(std::move(definition));
}

// Drops the steps that the request does not ask for.
void select_steps(recipe::Workload& workload, const Request& request) {
  if (!request.check_output) {
    workload.check = {.whole_stdout = false};
    workload.verify.clear();
  }
  if (!request.run_tests) {
    workload.test.clear();
  }
  if (!request.ready_builds.empty()) {
    workload.build = workload.test = "";
    workload.copy_to.clear();
    workload.installed_in = ".";
  } else if (workload.build.empty()) {
    fail("{} has no 'source' and 'build'; add them, or name ready builds with --prebuilt NAME=DIR",
         workload.name);
  }
}

std::vector<recipe::Workload> workloads_of(const Catalogue& catalogue, const recipe::Study& study,
                                           const Request& request) {
  std::vector<recipe::Workload> chosen;
  if (request.project) {
    chosen.push_back(workload_of(*request.project));
  }
  for (const auto& name : study.workloads) {
    chosen.push_back(catalogue.workload_from_expression(name));
  }
  replace_sources(chosen, request.sources);
  select_metrics(chosen, request.extra_metrics);

  std::vector<recipe::Workload> workloads;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    select_steps(chosen[i], request);
    for (auto& one : recipe::expand_parameters(chosen[i])) {
      add_once(workloads, std::move(one), request.project ? Reference() : study.workloads[i]);
    }
  }
  if (request.run_tests &&
      std::ranges::all_of(workloads, [](const auto& one) { return one.test.empty(); })) {
    fail("--test: no workload here has a test step; add the key 'test', or use --test-command");
  }
  return workloads;
}

} // namespace

Catalogue built_in_catalogue() {
  return {data_folder() / "recipes", audit::mitigation_names()};
}

Plan make_plan(const Request& request, unsigned jobs) {
  Catalogue catalogue = built_in_catalogue();
  for (const auto& file : request.recipe_files) {
    catalogue.add_file(file);
  }
  recipe::Study study = choose_study(catalogue, request);
  if (!request.workloads.empty()) {
    study.workloads =
        expand(catalogue, request.workloads, &recipe::File::workloads, "workload", "-w");
  }
  if (!request.variants.empty()) {
    study.variants = expand(catalogue, request.variants, &recipe::File::variants, "variant", "-v");
  }

  Plan plan{.name = study.name,
            .recipe = study.text,
            .workloads = workloads_of(catalogue, study, request)};
  if (!request.ready_builds.empty()) {
    plan.columns = columns_of_ready_builds(catalogue, request.ready_builds);
    return plan;
  }

  std::vector<recipe::Variant> variants;
  for (const auto& expression : study.variants) {
    add_once(variants, catalogue.variant_from_expression(expression), expression);
  }
  plan.columns = make_columns(catalogue, study, variants, request.compiler, jobs);
  for (auto& column : plan.columns) {
    column.record.requested = !request.variants.empty();
  }
  return plan;
}

} // namespace flagcost::study
