#pragma once

#include "recipe/recipe.hpp"
#include "source/tree.hpp"

namespace flagcost::source {

// A verified copy in the cache, which later edits to the original cannot reach.
struct Snapshot {
  fs::path folder;
  std::string sha256; // of the tree
  std::string origin; // for people: package and version, or the path
};

// `on_download` is called before the network is used. Throws Error with the cause.
Snapshot obtain(const recipe::Source& source, const fs::path& cache, const Exclude& exclude,
                const std::function<void()>& on_download = {});

} // namespace flagcost::source
