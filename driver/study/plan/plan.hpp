#pragma once

#include "build/toolchain.hpp"
#include "model/study.hpp"
#include "study/plan/request.hpp"

namespace flagcost::study {

// A study in which every name is resolved and every variant's flags have been tried.
struct Plan {
  Study study; // has its name, recipe, variants, workloads and shard; running adds the rest
  // Both are by variant. A prebuilt variant has no toolchain, and an unsupported one may have none.
  std::map<std::string, std::shared_ptr<const build::Toolchain>> toolchains;
  std::map<std::string, std::string> unsupported; // the reasons
};

recipe::Catalogue built_in_catalogue();

// Tries up to `jobs` variants at once. Throws Error for a mistake in the request.
Plan make_plan(const Request& request, unsigned jobs,
               const build::ToolchainFinder& find_toolchain = build::find_installed_toolchain);

// Keeps every `count`th workload of the plan, starting with the `number`th.
Plan shard_of(Plan plan, unsigned number, unsigned count);

} // namespace flagcost::study
