#include "base/support/safekeeping.hpp"

#include "base/support/error.hpp"

namespace flagcost {
namespace {

fs::path runs_under_way(const fs::path& cache) {
  return cache / "runs";
}

void move_file(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  std::error_code other_disk;
  fs::rename(from, to, other_disk);
  if (other_disk) {
    fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    remove_tree(from);
  }
}

} // namespace

bool lies_in(const OwnFolders& folders, const fs::path& path) {
  return std::ranges::any_of(folders, [&](auto& folder) { return is_within(path, folder.second); });
}

bool is_taken(const fs::path& path, const FileUse& use) {
  std::error_code gone;
  return use.has(Access::replace) && use.takes_earlier_content() &&
         (change_time(path) == 0 || (fs::is_regular_file(path, gone) && fs::is_empty(path, gone)));
}

std::vector<fs::path> written_files(const FileUses& uses) {
  std::vector<fs::path> written;
  for (const auto& [path, use] : uses) {
    if (use.has_write()) {
      written.push_back(path);
    }
  }
  return written;
}

std::string keep_files(const std::vector<fs::path>& files, const OwnFolders& folders,
                       const fs::path& cache) {
  std::optional<fs::path> kept;
  Strings places;
  for (const auto& [name, folder] : folders) {
    try {
      for (const fs::path& file : files) {
        if (file == folder || !is_within(file, folder) || change_time(file) == 0) {
          continue;
        }
        if (!kept) {
          kept = fs::canonical(make_unique_folder(kept_folder(cache)));
        }
        move_file(file, *kept / name / file.lexically_relative(folder));
        append_new(places, {*kept / name});
      }
    } catch (const std::runtime_error&) {
      // The cache is full, perhaps. Under another name, the folder is not emptied either.
      places.push_back(folder.string() + "-kept");
      fs::rename(folder, places.back());
    }
  }
  return places.empty() ? "" : "; what it wrote is kept in " + join(places, " and ");
}

std::optional<std::string> keep_if_files_were_taken(const FileUses& uses, const OwnFolders& folders,
                                                    const fs::path& cache) {
  for (const auto& [path, use] : uses) {
    if (is_taken(path, use) && !lies_in(folders, path) &&
        !is_within(path, fs::weakly_canonical(cache / "tmp"))) {
      return fmt::format("{} {}{}", change_time(path) == 0 ? "removed" : "emptied", path.string(),
                         keep_files(written_files(uses), folders, cache));
    }
  }
  return std::nullopt;
}

RunUnderWay::RunUnderWay(const fs::path& cache) : _folder(runs_under_way(cache)) {
  _lock = FileLock::acquire_blocking(_folder / "lock");
}

void RunUnderWay::set_folders(const OwnFolders& folders) const {
  fs::create_directory(_folder / "folders");
  for (const auto& [name, folder] : folders) {
    fs::create_directory_symlink(folder, _folder / "folders" / name);
  }
}

Strings keep_files_of_killed_runs(const fs::path& cache) {
  Strings messages;
  std::error_code absent;
  for (const fs::path& run : fs::directory_iterator(runs_under_way(cache), absent)) {
    // Its folders are set only once it has its lock, and before it starts a command.
    if (!is_own_folder(run) || !fs::exists(run / "folders")) {
      continue;
    }
    const auto lock = FileLock::try_acquire(run / "lock", FileLock::Mode::exclusive);
    if (!lock) {
      continue;
    }
    OwnFolders folders;
    for (const fs::path& link : fs::directory_iterator(run / "folders", absent)) {
      folders[link.filename()] = fs::read_symlink(link);
    }
    std::string logs;
    for (const fs::path& watch : fs::directory_iterator(run)) {
      logs += try_read_file(watch / "log").value_or("");
    }
    if (const auto taken = keep_if_files_were_taken(read_trace_log(logs), folders, cache)) {
      messages.push_back("when an earlier flagcost was killed, its run had " + *taken);
    }
    remove_tree(run);
  }
  return messages;
}

} // namespace flagcost
