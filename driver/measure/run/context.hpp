#pragma once

#include "base/model/study.hpp"
#include "measure/run/program_variables.hpp"

namespace flagcost::run {

// The trees of a workload's builds, by variant.
using BuildTrees = std::map<std::string, fs::path>;

// Where and how the scripts of one build are started.
struct Context {
  const Workload* workload = nullptr;
  fs::path tree;
  Environment environment;
  std::vector<int> cpus;
  double timeout_seconds = 0;
  double run_timeout_seconds = timeout_seconds; // for the timed step
  Strings settings;                             // of the running process, such as "ssbd"
  ProgramVariables variables;
};

// Returns the part that is the same for all builds of a workload. `cpus` are the cores that may be
// used, with the preferred one last. `input` is the folder that the input step fills.
Context common_context(const Workload& workload, const fs::path& input,
                       const std::vector<int>& cpus, double timeout_seconds);

// Completes the common context for each variant.
std::map<std::string, Context> contexts_of(const Study& study, const BuildTrees& builds,
                                           const Context& common);

} // namespace flagcost::run
