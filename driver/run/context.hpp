#pragma once

#include "model/study.hpp"
#include "support/process.hpp"

namespace flagcost::run {

// A variant's builds, which are ready to run.
struct VariantBuilds {
  std::vector<fs::path> trees; // one for each layout
  Strings settings;            // of the running process, such as "ssbd"
};

// Where and how the scripts of one build are started.
struct Context {
  const Workload* workload = nullptr;
  fs::path tree;
  Environment environment;
  std::vector<int> cpus;
  double timeout_seconds = 0;
  Strings settings;
};

// Returns the part that is the same for all builds of a workload. `cpus` are the cores that may be
// used, with the preferred one last. `input` is the folder that the input step fills.
Context common_context(const Workload& workload, const fs::path& input,
                       const std::vector<int>& cpus, double timeout_seconds);

// Completes the common context for each variant and layout.
std::map<std::string, std::vector<Context>>
contexts_of(const std::map<std::string, VariantBuilds>& variants, const Context& common);

} // namespace flagcost::run
