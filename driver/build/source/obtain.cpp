#include "build/source/obtain.hpp"
#include "base/support/hash.hpp"
#include "base/support/installation.hpp"
#include "build/source/fetch.hpp"
#include "build/source/source_cache.hpp"

namespace flagcost::source {
namespace {

void check_sha256(const std::string& name, const std::string& found, const std::string& expected) {
  if (!expected.empty() && found != expected) {
    fail("{} has the SHA-256 {}, and the recipe expects {}; if you trust it as it is now, change "
         "the recipe's 'sha256'",
         name, found, expected);
  }
}

// Adds a tree that was unpacked or checked out. It leaves out `state_folder`, in which the tool
// keeps its own state, and relative links that lead out of the tree, which would point into the
// cache.
Snapshot add_unpacked(const SourceCache& sources, const fs::path& tree,
                      const std::string& description, const fs::path& state_folder = {}) {
  const auto not_source = [&](const fs::path& entry) {
    if (entry.filename() == state_folder) {
      return true;
    }
    const fs::path target = fs::is_symlink(entry) ? fs::read_symlink(entry) : "";
    return target.is_relative() && !is_within(entry.parent_path() / target, tree);
  };
  return sources.add(tree, not_source, description);
}

Snapshot snapshot_of_package(const SourceCache& sources, const fs::path& dsc_file) {
  const TemporaryFolder work = sources.work_folder();
  unpack_package(dsc_file, work / "tree");
  return add_unpacked(sources, work / "tree", describe_package(dsc_file), ".pc");
}

// Returns the tree in the archive with this hash. If the cache lacks it, `deliver` is called to
// write the archive to a file.
Snapshot snapshot_of_archive(const SourceCache& sources, const std::string& name,
                             const std::string& hash,
                             const std::function<void(const fs::path&)>& deliver) {
  Snapshot snapshot = sources.once("archive-" + hash, [&](const fs::path& work) {
    deliver(work / "archive");
    check_sha256(name, sha256_of_file(work / "archive"), hash);
    return add_unpacked(sources, unpack_archive(work / "archive", work / "tree", name), "archive");
  });
  snapshot.description = "archive " + name;
  return snapshot;
}

Snapshot snapshot_from_git(const SourceCache& sources, const Source& source,
                           const Announce& announce) {
  const TemporaryFolder work = sources.work_folder();
  const Clone clone{source.git, work / "clone", source.takes_submodules};
  std::string commit;
  const auto fetch = [&] {
    announce(fmt::format("{} from {}", source.revision, source.git));
    commit = clone.fetch(source.revision);
  };
  const bool fixed = is_full_commit(source.revision);
  if (!fixed) {
    fetch();
  }
  // The cached description names the commit, since a full hash may also be that of a tag object.
  const std::string kind = source.takes_submodules ? "git-" : "git-alone-";
  Snapshot snapshot = sources.once(kind + (fixed ? source.revision : commit), [&](const fs::path&) {
    if (fixed) {
      fetch();
    }
    return add_unpacked(sources, clone.check_out(commit), "commit " + commit, ".git");
  });
  // A local repository is described by its name without its path, as a folder is.
  const std::string place =
      source.git.starts_with('/')
          ? (fs::weakly_canonical(source.git) / "").parent_path().filename().string()
          : source.git;
  snapshot.description = fmt::format("git {} {}{}", place, snapshot.description,
                                     fixed ? "" : " (" + source.revision + ")");
  return snapshot;
}

// CMake and Meson write absolute paths, so a copy of their state would build in the original tree.
// Cargo would take the crates in its folder to be up to date.
bool is_configured_state(const fs::path& entry) {
  std::error_code unreadable;
  const auto has = [&](const char* name) { return fs::exists(entry / name, unreadable); };
  return entry.filename() == "CMakeCache.txt" || entry.filename() == "CMakeFiles" ||
         (has("CMakeCache.txt") && !has("CMakeLists.txt")) || has("meson-private/coredata.dat") ||
         (has(".rustc_info.json") && !has("Cargo.toml"));
}

Snapshot snapshot_of_folder(const Source& source, const fs::path& cache, const Exclude& exclude) {
  const fs::path path = fs::canonical(source.path);
  const fs::path recipe_file = fs::weakly_canonical(source.recipe_file);
  const auto not_source = [&](const fs::path& entry) {
    return entry.filename() == ".git" || entry == cache || entry == recipe_file ||
           is_configured_state(entry) || (exclude && exclude(entry));
  };
  const bool bundled = path == fs::weakly_canonical(data_folder() / "workloads");
  const std::string name = "folder " + path.filename().string();
  Snapshot snapshot = SourceCache(cache).add(path, not_source, bundled ? "bundled" : name);
  check_sha256("the " + name, snapshot.sha256, source.sha256);
  return snapshot;
}

Snapshot snapshot_from_path(const Source& source, const fs::path& cache, const Exclude& exclude) {
  if (!fs::exists(source.path)) {
    fail("{} does not exist", source.path.lexically_normal().string());
  }
  if (fs::is_directory(source.path)) {
    return snapshot_of_folder(source, cache, exclude);
  }
  if (!fs::is_regular_file(source.path)) {
    fail("{} is neither a folder nor a file", source.path.lexically_normal().string());
  }
  const fs::path file = fs::canonical(source.path);
  const std::string name = file.filename().string();
  const std::string hash = sha256_of_file(file);
  check_sha256(name, hash, source.sha256);
  if (file.extension() == ".dsc") {
    return snapshot_of_package(SourceCache(cache), file);
  }
  return snapshot_of_archive(SourceCache(cache), name, hash,
                             [&](const fs::path& copy) { fs::copy_file(file, copy); });
}

} // namespace

Snapshot obtain(const Source& source, const fs::path& cache, const Exclude& exclude,
                const Announce& announce) {
  const SourceCache sources(cache);
  try {
    if (!source.debian.empty()) {
      const std::string version = source.version.empty() ? "" : "_" + source.version;
      return sources.once("debian-" + source.debian + version, [&](const fs::path& work) {
        announce("the source package " + source.debian);
        return snapshot_of_package(sources,
                                   download_debian_source(source.debian, source.version, work));
      });
    }
    if (!source.url.empty()) {
      return snapshot_of_archive(sources, source.url, source.sha256, [&](const fs::path& file) {
        announce(source.url);
        download_archive(source.url, file);
      });
    }
    return source.git.empty() ? snapshot_from_path(source, cache, exclude)
                              : snapshot_from_git(sources, source, announce);
  } catch (const fs::filesystem_error& error) {
    fail("cannot copy {}: {}", error.path1().string(), error.code().message());
  }
}

} // namespace flagcost::source
