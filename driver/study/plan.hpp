#pragma once

#include "build/toolchain.hpp"
#include "store/results.hpp"

#include <memory>

namespace flagcost::study {

// A workload described on the command line, in place of a recipe. It is built from `folder` or
// from `package`, or comes ready.
struct Project {
  fs::path folder;
  std::string build;
  std::string test;
  std::string package;
  std::string run;
  Strings metrics;
  unsigned cpus = 1;
};

// What the user asked for. Names may be files, and variants may be expressions.
struct Request {
  std::string study;
  Strings workloads;
  Strings variants;
  Strings recipe_files;
  Strings sources;       // WORKLOAD=PATH
  Strings extra_metrics; // those that workloads give on request
  Strings ready_builds;  // NAME=DIR, in place of variants
  std::optional<Project> project;
  std::string ablate; // a set, whose parts become the variants
  std::string compiler = "gcc";
  bool check_output = true;
  bool run_tests = false;
};

// One variant, ready to build.
struct Column {
  VariantRecord record;
  std::shared_ptr<const build::Toolchain> toolchain; // none: it is missing, or not needed
  recipe::FlagSet flags; // with the study's; `unsupported` holds the probe's answer
  fs::path ready_build;  // not empty: the column is this folder, as it is
};

struct Plan {
  std::string name;
  std::string recipe;
  std::vector<recipe::Workload> workloads;
  std::vector<Column> columns; // each baseline before its variants
  Shard shard;
};

recipe::Catalogue built_in_catalogue();

// Resolves every name and probes every variant. Throws Error for a mistake in the request.
Plan make_plan(const Request& request, unsigned jobs);

// The baseline beside a variant of this name that has these parts of the request's set.
Plan plan_for_subset(const Request& request, const std::string& name, const Strings& parts,
                     unsigned jobs);

// Every `count`th workload, from the `number`th on.
Plan shard_of(const Plan& plan, unsigned number, unsigned count);

} // namespace flagcost::study
