#include "source/obtain.hpp"

#include "source/debian.hpp"
#include "support/diagnostics.hpp"
#include "support/error.hpp"
#include "support/file_lock.hpp"
#include "support/hash.hpp"
#include "support/installation.hpp"
#include "support/process.hpp"

namespace flagcost::source {
namespace {

std::optional<Snapshot> cached_snapshot(const fs::path& store, const std::string& hash,
                                        const std::string& origin) {
  const fs::path folder = store / hash;
  if (hash.empty() || !fs::is_directory(folder) || hash_tree(folder) != hash) {
    return std::nullopt;
  }
  return Snapshot{folder, hash, origin};
}

Snapshot snapshot_of_folder(const fs::path& folder, const fs::path& store, const Exclude& exclude,
                            const std::string& origin) {
  if (auto cached = cached_snapshot(store, hash_tree(folder, exclude), origin)) {
    return *cached;
  }
  const TemporaryFolder draft(store);
  copy_tree(folder, draft / "tree", exclude);
  const std::string hash = hash_tree(draft / "tree"); // the original may have changed meanwhile
  remove_tree(store / hash);
  fs::rename(draft / "tree", store / hash);
  return {store / hash, hash, origin};
}

void run_unpacker(const Strings& arguments, const fs::path& file) {
  const Captured result = capture({.arguments = arguments});
  if (!result.ok()) {
    fail("cannot unpack {}: {} {} {}", file.filename().string(), arguments.front(),
         describe(result.outcome), gist_of(result.err));
  }
}

Snapshot snapshot_of_package(const fs::path& description, const fs::path& store) {
  const TemporaryFolder work(store);
  // dpkg-source checks the sums in the .dsc file, and applies the distribution's patches.
  run_unpacker({"dpkg-source", "--no-copy", "-x", description.string(), (work / "tree").string()},
               description);
  const auto is_patch_state = [](const fs::path& path) { return path.filename() == ".pc"; };
  return snapshot_of_folder(work / "tree", store, is_patch_state,
                            "source package " + replace_all(description.stem().string(), "_", " "));
}

Snapshot snapshot_of_archive(const fs::path& archive, const fs::path& store) {
  const TemporaryFolder work(store);
  run_unpacker({"tar", "--no-same-owner", "--force-local", "-xf", archive.string(), "-C",
                work.path().string()},
               archive);
  const std::vector<fs::path> top(fs::directory_iterator(work.path()), {});
  const bool wrapped = top.size() == 1 && fs::is_directory(fs::symlink_status(top.front()));
  return snapshot_of_folder(wrapped ? top.front() : work.path(), store, {},
                            "archive " + archive.filename().string());
}

Snapshot snapshot_from_debian(const std::string& package, const fs::path& store,
                              const std::function<void()>& on_download) {
  const fs::path note = store / ("debian-" + package);
  const Strings known = lines(try_read_file(note).value_or(""));
  if (auto cached = known.size() == 2 ? cached_snapshot(store, known[0], known[1]) : std::nullopt) {
    return *cached;
  }
  if (on_download) {
    on_download();
  }
  const TemporaryFolder downloads(store);
  Snapshot snapshot = snapshot_of_package(download_debian_source(package, downloads.path()), store);
  write_file(note, fmt::format("{}\n{}\n", snapshot.sha256, snapshot.origin));
  return snapshot;
}

// CMake and Meson write absolute paths, so a copy of their state would build in the original tree.
bool is_configured_state(const fs::path& entry) {
  std::error_code unreadable;
  const auto has = [&](const char* name) { return fs::exists(entry / name, unreadable); };
  return entry.filename() == "CMakeCache.txt" || entry.filename() == "CMakeFiles" ||
         (has("CMakeCache.txt") && !has("CMakeLists.txt")) || has("meson-private/coredata.dat");
}

Snapshot snapshot_from_path(const fs::path& given, const fs::path& cache, const Exclude& exclude) {
  if (!fs::exists(given)) {
    fail("{} does not exist", given.lexically_normal().string());
  }
  const fs::path path = fs::canonical(given);
  const fs::path store = cache / "sources";
  if (!fs::is_directory(path)) {
    return path.extension() == ".dsc" ? snapshot_of_package(path, store)
                                      : snapshot_of_archive(path, store);
  }
  const auto not_source = [&](const fs::path& entry) {
    return entry.filename() == ".git" || entry == cache || is_configured_state(entry) ||
           (exclude && exclude(entry));
  };
  const bool bundled = path == fs::weakly_canonical(data_folder() / "workloads");
  return snapshot_of_folder(path, store, not_source,
                            bundled ? "bundled" : "folder " + path.filename().string());
}

} // namespace

Snapshot obtain(const recipe::Source& source, const fs::path& cache, const Exclude& exclude,
                const std::function<void()>& on_download) {
  const FileLock lock = FileLock::acquire(cache / "locks/sources", FileLock::Mode::exclusive);
  try {
    return source.debian.empty()
               ? snapshot_from_path(source.path, cache, exclude)
               : snapshot_from_debian(source.debian, cache / "sources", on_download);
  } catch (const fs::filesystem_error& error) {
    fail("cannot copy {}: {}", error.path1().string(), error.code().message());
  }
}

} // namespace flagcost::source
