#include "run/traces.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace flagcost::run {
namespace {

template <typename Predicate>
bool has_use(const FileUses& uses, const fs::path& path, Predicate predicate) {
  const auto found = uses.find(path);
  return found != uses.end() && predicate(found->second);
}

// Whether the run wrote the file itself, or gave its name to a folder above it.
bool is_made_by_run(const FileUses& uses, const fs::path& path) {
  for (fs::path folder = path.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (has_use(uses, folder, [](const FileUse& use) { return use.has(Access::replace); })) {
      return true;
    }
  }
  return has_use(uses, path, std::mem_fn(&FileUse::has_write));
}

// Whether the run writes the file after it has asked for it.
bool writes_after_asking(const FileUse& use) {
  return std::any_of(std::ranges::find_if_not(use.accesses, is_writing), use.accesses.end(),
                     is_writing);
}

// Whether the run would have noticed the file, which it has made, if that had been there before.
bool would_have_noticed(const FileUses& uses, const fs::path& path, const FileUse& use) {
  const Access first = use.accesses.front();
  if (first == Access::make) { // a folder for its output is no answer, but an empty one may be
    return !fs::is_directory(path) || fs::is_empty(path);
  }
  if (first == Access::append || first == Access::change) {
    return writes_after_asking(use) || use.is_read_by_own_program;
  }
  return first != Access::replace || has_use(uses, path.parent_path(), [](const FileUse& folder) {
           return folder.has(Access::list);
         });
}

void add_new_file(const FileUses& uses, const fs::path& path, const FileUse& use, Traces& traces) {
  if (change_time(path) == 0 || !is_made_by_run(uses, path)) {
    return;
  }
  if (would_have_noticed(uses, path, use)) {
    traces.leftovers.push_back(path);
    if (fs::is_directory(fs::symlink_status(path))) {
      std::ranges::copy_if(entries_below(path), std::back_inserter(traces.leftovers),
                           [&](const fs::path& entry) { return is_made_by_run(uses, entry); });
    }
  } else if (use.has(Access::read) && use.accesses.front() == Access::append) {
    traces.logs.push_back(path);
  }
}

} // namespace

Traces traces_of(const FileUses& uses, std::int64_t set_up_at) {
  Traces traces;
  bool has_consumed_files = false;
  for (const auto& [path, use] : uses) {
    const bool is_set_up = use.changed_at >= set_up_at;
    const bool is_changed =
        use.has(Access::share) || (use.has_write() && change_time(path) != use.changed_at);
    const bool is_log = use.accesses.front() == Access::append && !writes_after_asking(use) &&
                        !use.is_read_by_own_program;
    if (!use.existed()) {
      add_new_file(uses, path, use, traces);
    } else if (is_changed && use.reads_earlier_content()) {
      has_consumed_files |= !is_log;
      if (!is_set_up) {
        (is_log ? traces.logs : traces.carried).push_back(path);
      }
    }
    std::error_code gone;
    if (is_changed && !is_log && fs::is_regular_file(path, gone)) {
      traces.written.push_back(path);
    }
    if ((is_set_up || is_changed || (use.has_write() && !use.existed())) && !is_log &&
        use.has(Access::read) && !fs::is_directory(path, gone)) {
      traces.exclusive.push_back(path);
    }
  }
  // A new file may now hold the only copy of the user's data, as after gzip or mv, or what is
  // needed to repair it, as a database's journal does.
  if (has_consumed_files) {
    traces.leftovers.clear();
  }
  std::ranges::sort(traces.leftovers);
  traces.leftovers.erase(std::ranges::unique(traces.leftovers).begin(), traces.leftovers.end());
  std::ranges::copy(traces.leftovers, std::back_inserter(traces.exclusive));
  return traces;
}

std::vector<fs::path> carried_over(const Traces& first, const FileUses& uses, const Traces& second,
                                   const std::set<fs::path>& renewed) {
  std::vector<fs::path> carried = filtered(first.written, [&](const fs::path& path) {
    return !renewed.contains(path) && has_use(uses, path, [](const FileUse& use) {
      return use.reads_earlier_content() || (use.existed() && !use.has_write());
    });
  });
  // Later runs are not watched, so a leftover must have the same name each time.
  std::ranges::set_difference(second.leftovers, first.leftovers, std::back_inserter(carried));
  return carried;
}

} // namespace flagcost::run
