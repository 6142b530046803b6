#include "build/cache.hpp"
#include "support/pattern.hpp"
#include "support/quantity.hpp"
#include "support/terminal.hpp"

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

// Lists only entries with names that flagcost makes, because --cache may name a folder that also
// holds other things.
std::vector<CacheEntry> entries_of(const fs::path& cache) {
  const Pattern kept("^([0-9a-f]{20}|[0-9a-f]{64})$");
  const Pattern temporary("^flagcost-[0-9A-Za-z]{6}$");
  std::vector<CacheEntry> items;
  for (const std::string place : {"sources", "builds", "tmp"}) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(cache / place, absent)) {
      const std::string name = entry.path().filename().string();
      std::string kind = temporary.find(name, 0) ? "temporary" : "";
      if (kept.find(name, 0) && place != "tmp" && entry.is_directory(absent)) {
        const auto workload = try_read_file(entry.path() / "workload", 200);
        kind = place == "sources"
                   ? place
                   : "builds " + (workload ? "of " + printable(*workload) : "that failed");
      }
      if (!kind.empty()) {
        const std::chrono::duration<double> unused =
            fs::file_time_type::clock::now() - entry.last_write_time(absent);
        items.push_back({entry.path(), kind, kib_below(entry.path()), unused.count()});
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
  if (const fs::path users = users_lock(cache); fs::exists(users)) {
    const auto alone = FileLock::try_acquire(users, FileLock::Mode::exclusive);
    if (!alone) {
      fail("another flagcost is using {}; prune it when that has ended", cache.string());
    }
    waiting = waiting_jobs(cache);
    for (const auto& item : entries_of(cache)) {
      const bool is_claimed = item.kind == "sources" && !waiting.empty();
      if (item.kind == "temporary" || (item.unused_seconds >= unused_seconds && !is_claimed)) {
        remove_tree(item.path);
        ++removed;
        kib += item.kib;
      }
    }
  }
  const std::string summary =
      fmt::format("Removed {}, {}.\n", counted(removed, "folder"), format_size(kib));
  return waiting.empty()
             ? summary
             : summary + fmt::format("Kept the sources for the Slurm jobs in {}, until --resume "
                                     "has collected them or that folder is deleted.\n",
                                     join(waiting, ", "));
}

} // namespace flagcost::build
