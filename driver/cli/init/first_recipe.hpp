#pragma once

#include "base/host/host.hpp"
#include "build/builder/cache.hpp"

namespace flagcost::init {

struct InitRequest {
  fs::path folder = ".";
  fs::path file;     // by default, flagcost.toml in the folder
  std::string build; // by default, the usual commands of the build system that is found
  std::string run;   // by default, the likeliest program that a trial build makes
  fs::path cache = build::default_cache();
  unsigned jobs = static_cast<unsigned>(usable_cpus().size());
};

// Writes a commented recipe for a project, and returns its path. Throws Error.
fs::path write_first_recipe(const InitRequest& request, Progress& progress);

} // namespace flagcost::init
