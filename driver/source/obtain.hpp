#pragma once

#include "model/source.hpp"
#include "source/source_cache.hpp"

namespace flagcost::source {

// What a download is of, for people.
std::string describe_remote(const Source& source);

// `on_download` is called before the network is used. Throws Error with the cause.
Snapshot obtain(const Source& source, const fs::path& cache, const Exclude& exclude,
                const std::function<void()>& on_download = {});

} // namespace flagcost::source
