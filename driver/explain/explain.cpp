#include "explain/explain.hpp"

#include "explain/sites.hpp"
#include "store/result_file.hpp"

#include <unistd.h>

#include <algorithm>

namespace flagcost::explain {
namespace {

template <typename Record>
const Record& named(const std::vector<Record>& records, const std::string& name,
                    std::string_view option) {
  Strings names;
  std::ranges::transform(records, std::back_inserter(names), &Record::name);
  if (name.empty() && names.size() > 1) {
    fail("choose one with {}: {}", option, flagcost::join(names, ", "));
  }
  const auto found =
      name.empty() ? records.begin() : std::ranges::find(records, name, &Record::name);
  if (found == records.end()) {
    fail("{}: the file has no '{}'; {}", option, name, suggestion(name, names));
  }
  return *found;
}

void require_a_difference(const Results& results, const Workload& workload,
                          const Variant& variant) {
  if (variant.is_baseline()) {
    fail("-v: {} is a baseline; name a variant that is compared with it", variant.name);
  }
  if (workload.metrics.empty()) {
    fail("{} was only built and audited, and has no run to explain", workload.name);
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

fs::path cache_for(const Request& request, const Study& study) {
  if (!request.cache.empty()) {
    return request.cache;
  }
  return access(study.cache.c_str(), W_OK) == 0 ? fs::path(study.cache) : build::default_cache();
}

std::string why_no_sampling() {
  try {
    const Sampler trial;
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

} // namespace

Explanation explain(const Results& results, const Request& request, Progress& progress) {
  const Workload& workload = named(results.study.workloads, request.workload, "-w");
  const Variant& variant = named(results.study.variants, request.variant, "-v");
  require_a_difference(results, workload, variant);
  build::Cache cache(cache_for(request, results.study), holds_results, progress);
  Rebuilt rebuilt(results, workload, variant, request.source, cache, request.jobs, progress);
  Explanation explanation{.workload = workload.name,
                          .variant = variant.name,
                          .baseline = variant.baseline,
                          .notes = rebuilt.notes};
  SourceIndex index(rebuilt.variant, request.jobs);
  if (const std::string obstacle = why_no_sampling(); obstacle.empty()) {
    cache.start_measuring();
    const Profiles profiles =
        take_profiles(rebuilt, results.study.settings, request.seconds, cache.folder(), progress);
    cache.start_building();
    progress.status("reading the source");
    rank(profiles, explanation);
    add_sampled_sites(explanation, profiles, rebuilt, index);
  } else {
    explanation.notes.push_back(fmt::format("Sampling is forbidden here: {}.", obstacle));
    add_static_sites(explanation, rebuilt.variant, index);
  }
  add_unprotected_sites(explanation, rebuilt.variant, index);
  explanation.files_parsed = index.count_parsed();
  explanation.files_failed = index.failures();
  if (!variant.prebuilt.empty()) {
    explanation.notes.emplace_back(
        "A ready build comes without its compile commands, so no source was parsed.");
  }
  for (const auto& failure : index.failures()) {
    explanation.notes.push_back("Clang could not parse " + failure);
  }
  return explanation;
}

} // namespace flagcost::explain
