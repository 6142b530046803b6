#pragma once

#include "base/model/results.hpp"

namespace flagcost::test {

// A study of one workload, "w", with one lower-is-better row. The first variant is the baseline.
inline Study small_study(const Strings& variants) {
  Study study{.name = "small", .workloads = {{.name = "w", .metrics = {{"time", "s"}}}}};
  for (const auto& name : variants) {
    study.variants.push_back({.name = name, .baseline = variants.front()});
  }
  return study;
}

} // namespace flagcost::test
