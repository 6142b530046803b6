#include "study/explain/explain.hpp"

#include "results/compare/compare.hpp"
#include "results/store/result_file.hpp"
#include "study/explain/annotate.hpp"

#include <unistd.h>

namespace flagcost::explain {
namespace {

// Finds the workload or variant that an option names. If there is only one, it needs no name.
template <typename Record>
const Record& chosen(const std::vector<Record>& records, const std::string& name,
                     std::string_view option) {
  const Strings names = names_of(records);
  if (name.empty() && names.size() > 1) {
    fail("choose one with {}: {}", option, join(names, ", "));
  }
  const std::string& meant = name.empty() && !names.empty() ? names.front() : name;
  require_known(meant, names, "{}: the file has no '{}'", option, name);
  return *find_by(records, meant, &Record::name);
}

void check_explainable(const Results& results, const Workload& workload, const Variant& variant) {
  if (variant.is_baseline()) {
    fail("-v: {} is a baseline; name a variant that is compared with it", variant.name);
  }
  if (workload.metrics.empty()) {
    fail("{} was only built and {}, and has no run to explain; measure it with `flagcost run`",
         workload.name, results.study.only_tests ? "tested" : "audited");
  }
  if (const auto tools = workload.provenance.node_facts.find("tools");
      tools != workload.provenance.node_facts.end()) {
    fail("{} was built with other tools than the first of the merged files ({}); explain the file "
         "that it came from",
         workload.name, tools->second);
  }
  const BuildRecord build = results.build(workload.name, variant.name);
  if (build.status != Status::ok) {
    fail("{} has no cost to explain under {}, as it is {}: {}", workload.name, variant.name,
         name_of(build.status), build.reason);
  }
  if (build.identical) {
    fail("{} has no cost to explain under {}, as it is identical to {}", workload.name,
         variant.name, variant.baseline);
  }
}

// Leaves a suite only the benchmarks that the variant slows most.
void keep_costliest_parts(Workload& workload, const Results& results, const Variant& variant) {
  constexpr std::size_t most_parts = 6;
  const compare::Table table = compare::make_table(results);
  const std::size_t column = table.column_named(variant.name).value();
  std::multimap<double, unsigned, std::greater<>> by_cost;
  for (const auto& [subtable, row] : table.rows()) {
    if (const compare::Cell& cell = row.cells[column];
        subtable.workload.name == workload.name && cell.is_compared()) {
      by_cost.emplace(cell.slowdown->ratio, row.metric.part);
    }
  }
  std::set<unsigned> kept;
  for (const unsigned part : std::views::values(by_cost)) {
    kept.insert(kept.size() < most_parts ? part : *kept.begin());
  }
  std::erase_if(workload.metrics,
                [&](const Metric& metric) { return !kept.contains(metric.part); });
  if (workload.metrics.empty()) {
    fail("no benchmark of {} has a slowdown under {}", workload.name, variant.name);
  }
}

fs::path cache_for(const ExplainRequest& request, const Study& study) {
  if (!request.cache.empty()) {
    return request.cache;
  }
  return access(study.cache.c_str(), W_OK) == 0 ? fs::path(study.cache) : build::default_cache();
}

std::optional<std::string> why_no_sampling() {
  try {
    const Sampler trial;
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

// `branch` is null for any other instruction.
ConstructKind kind_of(const Branch* branch) {
  switch (branch ? branch->kind : Branch::Kind::direct_call) {
  case Branch::Kind::indirect_call:
    return ConstructKind::indirect_call;
  case Branch::Kind::indirect_jump:
    return ConstructKind::indirect_jump;
  case Branch::Kind::plt_call:
    return ConstructKind::plt_call;
  default:
    return ConstructKind::code;
  }
}

} // namespace

Explanation explain(const Results& results, const ExplainRequest& request, Progress& progress) {
  Workload workload = chosen(results.study.workloads, request.workload, "-w");
  const Variant& variant = chosen(results.study.variants, request.variant, "-v");
  check_explainable(results, workload, variant);
  if (workload.is_suite() && !request.takes_suite) {
    fail("{} is a suite, whose runs take a fixed time and so do different work in each build; "
         "measure it with --suite none and a fixed number of iterations, and explain that",
         workload.name);
  }
  if (workload.is_suite()) {
    keep_costliest_parts(workload, results, variant);
  }
  const CheckFlags checks(variant, results.study.variant(variant.baseline));
  build::Cache cache(cache_for(request, results.study), holds_results, progress);
  BuildPair builds = rebuild(results, workload, variant, request, cache, progress);
  Explanation explanation{.workload = workload.name,
                          .variant = variant.name,
                          .baseline = variant.baseline,
                          .notes = builds.baseline.notes};
  append_new(explanation.notes, builds.variant.notes);
  SourceIndex index(builds.variant, request.jobs);
  if (const auto reason = why_no_sampling()) {
    explanation.notes.push_back(fmt::format("Sampling is forbidden here: {}.", *reason));
    annotate_branches(explanation, builds.variant, index);
  } else {
    cache.start_measuring();
    const Profiles profiles = take_profiles(results.study, workload, builds,
                                            checks.any() ? Stacks::deep : Stacks::shallow,
                                            request.seconds, cache.folder(), progress);
    cache.start_building();
    progress.status("reading the source");
    rank_functions(explanation, profiles);
    annotate_costs(explanation, profiles, builds, checks, index);
  }
  annotate_unprotected(explanation, builds.variant, index);
  explanation.files_parsed = index.count_parsed();
  explanation.files_failed = index.failures();
  if (variant.is_prebuilt()) {
    explanation.notes.emplace_back(
        "A prebuilt variant has no compile commands, so no source was parsed.");
  }
  for (const auto& failure : index.failures()) {
    explanation.notes.push_back("Clang could not parse " + failure);
  }
  return explanation;
}

std::map<ConstructKind, double> cost_by_kind(const Results& results, ExplainRequest request,
                                             Progress& progress) {
  const Workload& workload = chosen(results.study.workloads, request.workload, "-w");
  if (why_no_sampling() || workload.is_suite()) {
    return {};
  }
  build::Cache cache(cache_for(request, results.study), holds_results, progress);
  request.lines = SourceLines::not_needed;
  BuildPair builds =
      rebuild(results, workload, results.study.variant(request.variant), request, cache, progress);
  cache.start_measuring();
  const Profiles profiles = take_profiles(results.study, workload, builds, Stacks::shallow,
                                          request.seconds, cache.folder(), progress);
  if (!is_slower(profiles)) {
    return {};
  }
  Explanation whole;
  rank_functions(whole, profiles);
  const double added = whole.variant_seconds - whole.baseline_seconds;
  std::map<ConstructKind, double> shares{{ConstructKind::code, 1}};
  for (const auto& [profile, sign] :
       {std::pair{&profiles.baseline, -1.0}, {&profiles.variant, 1.0}}) {
    for (const auto& [causes, seconds] : profile->charged) {
      const double share = sign * seconds / static_cast<double>(profile->runs.size()) / added;
      shares[kind_of(causes.front().branch())] += share;
      shares[ConstructKind::code] -= share;
    }
  }
  return shares;
}

} // namespace flagcost::explain
