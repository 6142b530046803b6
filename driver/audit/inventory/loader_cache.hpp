#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace flagcost::inventory {

// One entry of ld.so.cache, in which ldconfig lists the libraries for glibc's loader.
struct CachedLibrary {
  std::string_view name;
  std::string_view path;
  std::uint32_t flags = 0;     // they tell the architecture
  bool has_conditions = false; // it is only for some processors or kernels
};

// The entries in the order of the file, which is the loader's order of preference. They point into
// `content`. Throws Error with a text that continues the file's name.
std::vector<CachedLibrary> read_loader_cache(std::string_view content);

} // namespace flagcost::inventory
