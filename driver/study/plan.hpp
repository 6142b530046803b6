#pragma once

#include "builder/toolchain.hpp"
#include "store/results.hpp"

#include <memory>

namespace flagcost::study {

// A project named on the command line, in place of a workload's recipe.
struct Project {
  fs::path folder;
  std::string build;
  std::string run;
};

// What the user asked for. Names may be files, and variants may be expressions.
struct Request {
  std::string study;
  Strings workloads;
  Strings variants;
  Strings recipe_files;
  Strings sources;       // WORKLOAD=PATH
  Strings extra_metrics; // those that workloads give on request
  std::optional<Project> project;
  std::string compiler = "gcc";
  bool check_output = true;
};

// One variant, ready to build.
struct Column {
  VariantRecord record;
  std::shared_ptr<const builder::Toolchain> toolchain; // none: the variant's compiler is missing
  recipe::FlagSet flags; // with the study's; `unsupported` holds the probe's answer
};

struct Plan {
  std::string name;
  std::string recipe;
  std::vector<recipe::Workload> workloads;
  std::vector<Column> columns; // each baseline before its variants
};

recipe::Catalogue built_in_catalogue();

// Resolves every name and probes every variant. Throws Error for a mistake in the request.
Plan make_plan(const Request& request, unsigned jobs);

} // namespace flagcost::study
