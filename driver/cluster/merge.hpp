#pragma once

#include "store/results.hpp"

namespace flagcost::cluster {

// Results, and the file that they came from.
struct Part {
  std::string file;
  Results results;
};

// One study from its shards, or from whole studies with the same variants and other workloads. A
// shard that is not among them leaves a row that is `missing`. Throws Error if they do not belong
// together.
Results merge(std::vector<Part> parts);

// Stands for workloads that have no results, for this reason.
Results without_results(StudyRecord study, const std::string& reason);

} // namespace flagcost::cluster
