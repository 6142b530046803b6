#include "build/source/source_cache.hpp"

namespace flagcost::source {

bool SourceCache::holds(const std::string& hash) const {
  if (hash.empty() || hash.find_first_not_of("0123456789abcdef") != std::string::npos ||
      !fs::is_directory(_folder / hash) || hash_tree(_folder / hash) != hash) {
    return false;
  }
  mark_used(_folder / hash);
  return true;
}

// The locks lie among the sources, because Slurm jobs share only that folder.
FileLock SourceCache::lock(const std::string& name) const {
  return FileLock::acquire(_folder / "locks" / name, FileLock::Mode::exclusive);
}

Snapshot SourceCache::add(const fs::path& tree, const Exclude& exclude,
                          const std::string& description) const {
  std::string hash = hash_tree(tree, exclude);
  const FileLock trees = lock("sources");
  if (!holds(hash)) {
    const TemporaryFolder draft = work_folder();
    make_own_folder(draft / "tree");
    copy_tree(tree, draft / "tree", exclude);
    hash = hash_tree(draft / "tree"); // the original may have changed meanwhile
    if (!holds(hash)) {
      remove_tree(_folder / hash);
      fs::rename(draft / "tree", _folder / hash);
    }
  }
  return {_folder / hash, hash, description};
}

std::optional<Snapshot> SourceCache::find(const std::string& hash,
                                          const std::string& description) const {
  const FileLock trees = lock("sources");
  return holds(hash) ? std::optional(Snapshot{_folder / hash, hash, description}) : std::nullopt;
}

Snapshot SourceCache::once(const std::string& key,
                           const std::function<Snapshot(const fs::path&)>& make) const {
  const FileLock making = lock("source-" + key);
  if (const Strings known = lines(try_read_file(_folder / key).value_or("")); known.size() == 2) {
    if (const auto found = find(known[0], known[1])) {
      return *found;
    }
  }
  const TemporaryFolder work = work_folder();
  Snapshot snapshot = make(work.path());
  write_file(_folder / key, snapshot.sha256 + "\n" + snapshot.description + "\n");
  return snapshot;
}

} // namespace flagcost::source
