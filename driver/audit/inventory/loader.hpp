#pragma once

#include "audit/binary/architecture.hpp"
#include "audit/inventory/library_root.hpp"

namespace flagcost::inventory {

// A path that a loader tries. It may pass over one that is not certain, as on another processor.
struct SearchPath {
  std::string path;
  bool is_certain = true;
};
using SearchPaths = std::vector<SearchPath>;

// Where one dynamic loader, glibc's or musl's, looks for libraries in its root.
class Loader {
public:
  // The root need not have the loader's own file, but more can be told if it has.
  Loader(const LibraryRoot& root, const binary::Architecture& architecture, std::string path);

  // The loader for a library, which names none itself.
  static std::string usual_path(const LibraryRoot& root, const binary::Architecture& architecture,
                                const Strings& needed);

  bool is_musl() const { return _is_musl; }
  // The libraries that /etc/ld.so.preload loads into every program.
  const Strings& preloaded() const { return _preloaded; }
  // The cache, if it cannot be read.
  const std::optional<Unaudited>& damaged_cache() const { return _damaged_cache; }

  // Fills in $ORIGIN, $LIB and $PLATFORM.
  SearchPaths expand(const std::string& path, const fs::path& origin) const;
  // The paths that are tried for a name in these folders, and after them in the system's.
  SearchPaths paths_for(const std::string& name, const SearchPaths& folders);

private:
  void read_own_file();
  void read_cache();
  void add_paths(const std::string& name, const SearchPaths& folders, SearchPaths& paths);
  const Strings& subfolders_of(const std::string& folder);

  const LibraryRoot& _root;
  const binary::Architecture& _architecture;
  std::string _path;
  bool _is_musl;
  Strings _preloaded;
  Strings _lib_values;
  std::string _cache_path = "/etc/ld.so.cache";
  std::map<std::string, SearchPaths> _cache; // by name
  std::optional<Unaudited> _damaged_cache;
  SearchPaths _system_folders;
  std::map<std::string, Strings> _subfolders; // those for kinds of processor that a folder has
};

} // namespace flagcost::inventory
