#pragma once

#include "base/model/results.hpp"

namespace flagcost::study {

// Results, and the file that they came from.
struct MergeInput {
  std::string file;
  Results results;
};

// Makes one study from its shards, or from whole studies with the same variants and different
// workloads. A shard that is not among them gets a row whose cells are `missing`. Throws Error if
// they do not belong together.
Results merge(std::vector<MergeInput> parts);

// Returns results in which every cell of the study is `missing` for this reason.
Results without_results(Study study, const std::string& reason);

} // namespace flagcost::study
