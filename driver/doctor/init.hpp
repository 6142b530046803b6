#pragma once

#include "study/run_study.hpp"

namespace flagcost::doctor {

struct InitRequest {
  fs::path folder = ".";
  fs::path file;     // empty: flagcost.toml in the folder
  std::string build; // empty: by the build system that is found
  std::string run;   // empty: the likeliest program that a trial build makes
  study::RunOptions options;
};

// Writes a commented recipe for a project, and returns its path. Throws Error.
fs::path write_first_recipe(const InitRequest& request, Progress& progress);

} // namespace flagcost::doctor
