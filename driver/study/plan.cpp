#include "study/plan.hpp"

#include "audit/audit.hpp"
#include "recipe/parameters.hpp"
#include "study/ablation.hpp"
#include "study/columns.hpp"
#include "study/project.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/installation.hpp"

#include <algorithm>
#include <set>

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
    fail("--src, --deb and --run describe the workload, so they go with neither a study nor -w; "
         "name variants with -v");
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
                                           const Request& request, std::size_t columns) {
  std::vector<recipe::Workload> chosen;
  if (request.project) {
    chosen.push_back(workload_of(*request.project));
  }
  for (const auto& name : study.workloads) {
    chosen.push_back(catalogue.workload_from_expression(name));
  }
  chosen.insert(chosen.end(), study.packages.begin(), study.packages.end());
  replace_sources(chosen, request.sources);
  select_metrics(chosen, request.extra_metrics);

  std::vector<recipe::Workload> workloads;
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
      std::ranges::all_of(workloads, [](const auto& one) { return one.test.empty(); })) {
    fail("--test: no workload here has a test step; add the key 'test', or use --test-command");
  }
  return workloads;
}

// `subset` is the name and the parts of the one variant to plan for, in place of an ablation's.
Plan plan_for(const Request& request, const std::pair<std::string, Strings>& subset,
              unsigned jobs) {
  Catalogue catalogue = built_in_catalogue();
  for (const auto& file : request.recipe_files) {
    catalogue.add_file(file);
  }
  recipe::Study study = choose_study(catalogue, request);
  if (!request.workloads.empty()) {
    study.workloads =
        expand(catalogue, request.workloads, &recipe::File::workloads, "workload", "-w");
    study.packages.clear();
  }
  if (!request.variants.empty()) {
    study.variants = expand(catalogue, request.variants, &recipe::File::variants, "variant", "-v");
  }
  if (std::max(study.variants.size(), request.ready_builds.size()) > most_columns) {
    fail("the study has over {} variants, which is the limit; split it", most_columns);
  }
  Plan plan{.name = study.name, .recipe = study.text};
  if (!request.ready_builds.empty()) {
    plan.workloads = workloads_of(catalogue, study, request, request.ready_builds.size());
    plan.columns = columns_of_ready_builds(catalogue, request.ready_builds);
    return plan;
  }

  std::optional<Ablation> ablation;
  if (!request.ablate.empty() && (request.variants.empty() || !subset.first.empty())) {
    study.variants.resize(1);
  }
  std::vector<recipe::Variant> variants;
  for (const auto& expression : study.variants) {
    add_once(variants, catalogue.variant_from_expression(expression), expression);
  }
  if (!request.ablate.empty()) {
    const Reference set =
        expand(catalogue, {request.ablate}, &recipe::File::variants, "variant", "--ablate").back();
    ablation.emplace(catalogue, set.name, request.compiler);
    for (auto& variant : subset.first.empty()
                             ? ablation->variants()
                             : std::vector{ablation->subset(subset.first, subset.second)}) {
      add_once(variants, std::move(variant), set);
    }
  }
  plan.workloads = workloads_of(catalogue, study, request, variants.size());
  plan.columns = make_columns(catalogue, study, variants, request.compiler, jobs);
  for (auto& column : plan.columns) {
    column.record.requested = !request.variants.empty();
  }
  if (ablation) {
    ablation->mark(plan.columns);
  }
  return plan;
}

} // namespace

Catalogue built_in_catalogue() {
  return {data_folder() / "recipes", audit::mitigation_names()};
}

Plan make_plan(const Request& request, unsigned jobs) {
  return plan_for(request, {}, jobs);
}

Plan plan_for_subset(const Request& request, const std::string& name, const Strings& parts,
                     unsigned jobs) {
  return plan_for(request, {name, parts}, jobs);
}

Plan shard_of(const Plan& plan, unsigned number, unsigned count) {
  Plan part{.name = plan.name, .recipe = plan.recipe, .columns = plan.columns};
  Strings fields;
  for (std::size_t index = 0; index < plan.workloads.size(); ++index) {
    append(fields, {plan.workloads[index].name, plan.workloads[index].text});
    if (index % count == number - 1) {
      part.workloads.push_back(plan.workloads[index]);
    }
  }
  part.shard = {number, count, plan.workloads.size(), sha256_of_fields(fields)};
  return part;
}

} // namespace flagcost::study
