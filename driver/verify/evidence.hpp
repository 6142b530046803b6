#pragma once

#include "build/builder.hpp"
#include "run/executor.hpp"

namespace flagcost::verify {

// One build of a workload, and what a run of it was seen to use.
struct Evidence {
  const Workload& workload;
  const Variant& variant;
  unsigned layout = 0;
  const build::Build& build;
  std::string source_sha256;      // for a prebuilt variant, this covers the whole build
  std::vector<fs::path> programs; // all executables and shared libraries in the build's tree
  run::UsedFiles used;            // `opened` holds those of `programs` that the run used

  std::string short_name(const fs::path& file) const {
    return file.lexically_relative(build.tree).string();
  }
};

} // namespace flagcost::verify
