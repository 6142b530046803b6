#pragma once

#include "support/files.hpp"
#include "support/terminal.hpp"

// Looking after the cache folder.
namespace flagcost::doctor {

std::string describe_cache(const fs::path& cache);

// Removes the sources and builds that were not used for this long, and what killed runs left.
// Returns a line on what it freed. Throws Error while a flagcost uses the cache.
std::string prune_cache(const fs::path& cache, double unused_seconds);

} // namespace flagcost::doctor
