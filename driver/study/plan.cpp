#include "study/plan.hpp"

#include "audit/audit.hpp"
#include "study/columns.hpp"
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
    fail("--src is the workload, so it goes with neither a study nor -w; name variants with -v");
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

recipe::Workload workload_of(const Project& project) {
  if (!fs::is_directory(project.folder)) {
    fail("--src: {} is not a folder", project.folder.string());
  }
  return {.name = fs::canonical(project.folder).filename().string(),
          .source = {.path = project.folder},
          .build = project.build,
          .run = project.run,
          .run_in_build_folder = true,
          .metrics = {recipe::time_metric()},
          .text = fmt::format("build: {}\nrun: {}", project.build, project.run)};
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
    const auto found = std::ranges::find(workloads, name, &recipe::Workload::name);
    if (found == workloads.end()) {
      fail("--source: this study has no workload '{}'; {}", name, suggestion(name, names));
    }
    found->source = {.path = source.substr(equals + 1)};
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

  Plan plan{.name = study.name, .recipe = study.text};
  if (request.project) {
    plan.workloads.push_back(workload_of(*request.project));
  }
  for (const auto& name : study.workloads) {
    add_once(plan.workloads, catalogue.workload(name), name);
  }
  replace_sources(plan.workloads, request.sources);
  select_metrics(plan.workloads, request.extra_metrics);
  for (auto& workload : plan.workloads) {
    workload.check = request.check_output ? workload.check : recipe::OutputCheck{false};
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
