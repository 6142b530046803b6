#pragma once

#include "model/source.hpp"
#include "source/source_cache.hpp"

namespace flagcost::source {

// Says what will be downloaded, for a progress message.
std::string describe_remote(const Source& source);

// Puts the source into the cache, unless it is there already. `exclude` applies to a source that is
// a folder. `on_download` is called before the network is used. Throws Error with the cause.
Snapshot obtain(const Source& source, const fs::path& cache, const Exclude& exclude,
                const std::function<void()>& on_download = {});

} // namespace flagcost::source
