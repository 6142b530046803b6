#pragma once

#include "base/model/workload.hpp"
#include "base/support/text.hpp"

namespace flagcost::study {

// A workload that is described by options, in place of a recipe. It is built from `folder` or from
// the Debian `package`. With neither, its variants are prebuilt.
struct Project {
  fs::path folder;
  std::string build;
  std::string test;
  std::string package;
  std::string setup;
  std::string run;
  Strings metrics;
  std::string check; // if set, only what this pattern matches in the output is compared
  unsigned cpus = 1;
  HarnessId suite = HarnessId::automatic;
};

// Some parts of an ablation's set, under a name.
struct Subset {
  std::string name;
  Strings parts;
};

// What the user asked for. A name may also be a file, and a variant may be an expression.
struct StudyRequest {
  std::string study;
  Strings workloads;
  Strings variants;
  Strings recipe_files;
  Strings sources;       // each is WORKLOAD=PATH
  Strings extra_metrics; // those that workloads give only on request
  Strings prebuilt;      // each is NAME=DIR; they replace the variants
  std::optional<Project> project;
  Strings packages;              // more Debian packages, beside the project's
  std::string ablate;            // a set, whose parts become the variants
  std::optional<Subset> subset;  // if set, only this is planned beside the ablation's baseline
  Strings rebuild;               // the libraries that get each variant's flags too
  bool also_alone = false;       // each variant gets a second column, without those libraries
  bool implies_baseline = false; // a single variant is compared with the study's baseline
  Strings candidates;            // those that a tuning is to try; if empty, all
  std::string compiler = "gcc";
  bool check_output = true;
  bool run_tests = false;
  bool only_tests =
      false; // nothing is measured, and every variant is compared with the study's baseline
};

} // namespace flagcost::study
