#pragma once

#include "base/model/workload.hpp"
#include "base/support/file_lock.hpp"
#include "build/source/tree.hpp"

namespace flagcost::source {

// A verified copy in the cache, which later edits to the original cannot reach.
struct Snapshot {
  fs::path folder;
  std::string sha256;      // the hash of the tree
  std::string description; // for people to read: the package and version, commit or name

  static constexpr std::string_view package_prefix = "source package ";
  // Such a tree has its patches applied, but lacks the folder .pc that would say so.
  bool is_debian_package() const { return description.starts_with(package_prefix); }
};

// The source trees in a cache, each under its hash. Several processes may share it: a tree appears
// in one step, and is replaced only if it is damaged.
class SourceCache {
public:
  explicit SourceCache(const fs::path& cache) : _folder(cache / "sources") {}

  // Copies the tree into the cache, unless it is there already.
  Snapshot add(const fs::path& tree, const Exclude& exclude, const std::string& description) const;

  // Returns the snapshot that was made for this key before, if it is undamaged. Otherwise calls
  // `make` with an empty folder to work in, while other processes that want this key wait.
  Snapshot once(const std::string& key, const std::function<Snapshot(const fs::path&)>& make) const;

  TemporaryFolder work_folder() const { return TemporaryFolder(_folder); }

  // Returns the tree with this hash, if it is in the cache and undamaged.
  std::optional<Snapshot> find(const std::string& hash, const std::string& description) const;

private:
  bool holds(const std::string& hash) const;
  FileLock lock(const std::string& name) const;

  fs::path _folder;
};

} // namespace flagcost::source
