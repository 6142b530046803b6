#include "study/steps/merge.hpp"

#include "base/support/shell_words.hpp"

#include <set>

namespace flagcost::study {
namespace {

void require_one_study(const MergeInput& first, const MergeInput& part) {
  const Study& one = first.results.study;
  const Study& other = part.results.study;
  const auto is_alike = [](const Variant& a, const Variant& b) {
    return a.name == b.name && a.baseline == b.baseline && a.flags == b.flags &&
           a.settings == b.settings && a.rebuild == b.rebuild;
  };
  for (const auto& [differs, what] :
       {std::pair{one.shard.count != other.shard.count ||
                      one.shard.plan_sha256 != other.shard.plan_sha256,
                  "are not shards of one split"},
        {!std::ranges::equal(one.variants, other.variants, is_alike),
         "have other variants or flags"},
        {one.label != other.label, "have different labels"},
        {one.settings.precision != other.settings.precision ||
             one.settings.layouts != other.settings.layouts,
         "have a different --precision or --layouts"}}) {
    if (differs) {
      fail("{} and {} {}, so they cannot be merged; `flagcost report` compares such files",
           first.file, part.file, what);
    }
  }
}

// Returns the facts of the machine, with the versions of its tools as one more fact.
Facts facts_with_tools(const Study& study) {
  Facts facts = study.machine;
  facts.erase("core"); // its number does not matter, but its type does
  Strings tools;
  append_new(tools, study.tools());
  facts["tools"] = join(tools, "; ");
  return facts;
}

void add_absent_shards(std::vector<MergeInput>& parts) {
  Study study = parts.front().results.study;
  std::set<unsigned> present;
  for (const auto& part : parts) {
    present.insert(part.results.study.shard.number);
  }
  const std::size_t with_work =
      std::min({std::size_t{study.shard.count}, study.shard.workloads, most_cells});
  for (study.shard.number = 1; study.shard.number <= with_work; ++study.shard.number) {
    if (!present.contains(study.shard.number)) {
      study.workloads = {{.name = fmt::format("shard {}/{}", study.shard.number, study.shard.count),
                          .metrics = {{"all its rows"}}}};
      parts.push_back({"", without_results(study, "this shard was not among the merged files")});
    }
  }
}

} // namespace

Results without_results(Study study, const std::string& reason) {
  Results results{.study = std::move(study), .finished = true};
  for (const auto& workload : results.study.workloads) {
    for (const auto& variant : results.study.variants) {
      results.set_build({.workload = workload.name, .variant = variant.name, .reason = reason});
    }
  }
  return results;
}

Results merge(std::vector<MergeInput> parts) {
  for (const auto& part : parts) {
    require_one_study(parts.front(), part);
  }
  Results whole{.study = parts.front().results.study, .finished = true};
  const Facts common = facts_with_tools(whole.study);
  const bool sharded = whole.study.shard.is_split();
  add_absent_shards(parts);

  std::multimap<std::pair<std::size_t, unsigned>, Workload> in_order;
  std::map<std::string, std::string> files; // by workload
  for (auto& [file, results] : parts) {
    Facts unlike = facts_with_tools(results.study);
    std::erase_if(unlike, [&](const auto& fact) {
      return common.contains(fact.first) && common.at(fact.first) == fact.second;
    });
    for (std::size_t index = 0; auto& workload : results.study.workloads) {
      if (const auto [first, is_new] = files.emplace(workload.name, file); !is_new) {
        fail("{} and {} both have {}; leave one out", first->second, file, workload.name);
      }
      workload.provenance.node_facts.insert(unlike.begin(), unlike.end());
      in_order.emplace(std::pair(sharded ? index++ : 0, results.study.shard.number),
                       std::move(workload));
    }
    whole.builds.merge(results.builds);
    std::ranges::move(results.runs, std::back_inserter(whole.runs));
    std::ranges::move(results.explanations, std::back_inserter(whole.explanations));
    whole.study.started = std::min(whole.study.started, results.study.started);
    whole.finished = whole.finished && results.finished;
    results = {};
  }
  whole.study.workloads.clear();
  for (auto& [place, workload] : in_order) {
    whole.study.workloads.push_back(std::move(workload));
  }
  whole.study.shard = {};
  whole.study.command_line =
      without_options(whole.study.command_line, {"--shard", "-o", "--output"});
  return whole;
}

} // namespace flagcost::study
