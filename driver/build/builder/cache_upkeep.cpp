#include "base/support/quantity.hpp"
#include "base/support/safekeeping.hpp"
#include "base/support/terminal.hpp"
#include "build/builder/cache.hpp"

namespace flagcost::build {
namespace {

struct CacheEntry {
  fs::path path;
  std::string kind;
  double kib = 0;
  double unused_seconds = 0;
};

double kib_below(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  std::error_code gone; // a build that is under way may remove files
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, gone),
       end;
       !gone && entry != end; entry.increment(gone)) {
    std::error_code unsized;
    const std::uintmax_t size = entry->is_symlink(unsized) ? 0 : entry->file_size(unsized);
    bytes += unsized ? 0 : size;
  }
  return static_cast<double>(bytes) / 1024;
}

constexpr std::string_view temporary_kind = "temporary";
constexpr std::string_view kept_kind = "kept from runs that took your files; never pruned";

std::string kind_of_entry(const fs::path& path) {
  const fs::path place = path.parent_path();
  if (place == kept_folder(place.parent_path())) {
    return std::string(kept_kind);
  }
  if (path.filename().string().starts_with("flagcost-")) {
    return std::string(temporary_kind);
  }
  if (place.filename() == "sources") {
    return "sources";
  }
  const auto workload = try_read_file(path / "workload", 200);
  return "builds " + (workload ? "of " + printable(*workload) : "that failed");
}

// Lists only the folders that flagcost has made, because --cache may name a folder that also holds
// other things.
std::vector<CacheEntry> entries_of(const fs::path& cache) {
  std::vector<CacheEntry> items;
  for (const fs::path& place :
       {cache / "sources", cache / "builds", cache / "tmp", kept_folder(cache)}) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(place, absent)) {
      if (is_own_folder(entry.path())) {
        const std::chrono::duration<double> unused =
            fs::file_time_type::clock::now() - entry.last_write_time(absent);
        items.push_back(
            {entry.path(), kind_of_entry(entry.path()), kib_below(entry.path()), unused.count()});
      }
    }
  }
  return items;
}

// Returns the folders of the jobs that have a claim on the cache's sources.
Strings waiting_jobs(const fs::path& cache) {
  Strings folders;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(claim_on_sources(cache, ""), absent)) {
    if (const auto folder = try_read_file(entry.path()); folder && fs::exists(*folder, absent)) {
      folders.push_back(printable(*folder));
    }
  }
  return folders;
}

} // namespace

std::string describe_cache(const fs::path& cache) {
  std::map<std::string, std::vector<CacheEntry>> kinds;
  double all = 0;
  for (const auto& item : entries_of(cache)) {
    kinds[item.kind].push_back(item);
    all += item.kib;
  }
  std::string text = fmt::format("{}: {}\n", printable(cache.string()),
                                 kinds.empty() ? "empty" : format_size(all));
  for (const auto& [kind, items] : kinds) {
    double kib = 0;
    for (const auto& item : items) {
      kib += item.kib;
    }
    const auto days = static_cast<std::size_t>(
        std::max(0.0, std::ranges::min(items, {}, &CacheEntry::unused_seconds).unused_seconds) /
        (24 * 3600));
    text += fmt::format("{:>12}  {:>4}  {}, last used {}\n", format_size(kib), items.size(), kind,
                        days == 0 ? "within a day" : counted(days, "day") + " ago");
  }
  return text;
}

std::string prune_cache(const fs::path& cache, double unused_seconds) {
  std::size_t removed = 0;
  double kib = 0;
  Strings waiting;
  std::string summary;
  if (const fs::path users = users_lock(cache); fs::exists(users)) {
    const auto alone = FileLock::try_acquire(users, FileLock::Mode::exclusive);
    if (!alone) {
      fail("another flagcost is using {}; prune it when that has ended", cache.string());
    }
    waiting = waiting_jobs(cache);
    for (const auto& message : keep_files_of_killed_runs(cache)) {
      summary += fmt::format("Warning: {}.\n", printable(message));
    }
    for (const auto& item : entries_of(cache)) {
      const bool must_stay = item.kind == kept_kind || (item.kind == "sources" && !waiting.empty());
      if (item.kind == temporary_kind || (item.unused_seconds >= unused_seconds && !must_stay)) {
        remove_tree(item.path);
        ++removed;
        kib += item.kib;
      }
    }
  }
  summary += fmt::format("Removed {}, {}.\n", counted(removed, "folder"), format_size(kib));
  return waiting.empty()
             ? summary
             : summary + fmt::format("Kept the sources for the Slurm jobs in {}, until --resume "
                                     "has collected them or that folder is deleted.\n",
                                     join(waiting, ", "));
}

} // namespace flagcost::build
