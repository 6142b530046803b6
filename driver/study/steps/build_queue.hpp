#pragma once

#include "base/support/progress.hpp"
#include "build/builder/builder.hpp"

namespace flagcost::study {

struct PendingBuild {
  build::BuildRequest request;
  std::string name;
  build::Build* result = nullptr;
  unsigned compiler_calls = 0; // about how many it will make, or 0 if that is not known
};

// Makes the builds side by side, and tells how far they are. `noun` says what one of them is.
void make_builds(const std::vector<PendingBuild>& pending, std::string_view noun,
                 const build::Builder& builder, unsigned jobs, Progress& progress);

} // namespace flagcost::study
