#pragma once

#include "build/source/source_cache.hpp"

namespace flagcost::source {

// Is told what will be downloaded, before the network is used.
using Announce = std::function<void(std::string_view)>;

// Puts the source into the cache, unless it is there already. `exclude` applies to a source that is
// a folder. Throws Error with the cause.
Snapshot obtain(
    const Source& source, const fs::path& cache, const Exclude& exclude,
    const Announce& announce = [](std::string_view) {});

} // namespace flagcost::source
