#include "measure/run/traces.hpp"

#include "base/support/safekeeping.hpp"

#include <algorithm>

namespace flagcost::run {
namespace {

template <typename Predicate>
bool has_use(const FileUses& uses, const fs::path& path, Predicate predicate) {
  const auto found = uses.find(path);
  return found != uses.end() && std::invoke(predicate, found->second);
}

// Whether the predicate holds for the path or for a folder above it.
template <typename Predicate>
bool holds_upwards(fs::path path, Predicate predicate) {
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (predicate(path)) {
      return true;
    }
  }
  return false;
}

// Whether the command changed the path, or something below it. Opening a folder for writing fails.
bool writes_within(const FileUses& uses, const fs::path& path) {
  for (auto at = uses.lower_bound(path); at != uses.end() && is_within(at->first, path); ++at) {
    const auto& [file, use] = *at;
    std::error_code unknown;
    if (use.has_write() &&
        (!fs::is_directory(file, unknown) || change_time(file) != use.changed_at)) {
      return true;
    }
  }
  return false;
}

// Whether the run writes the file after it has asked for it.
bool writes_after_asking(const FileUse& use) {
  return std::any_of(std::ranges::find_if_not(use.accesses, is_writing), use.accesses.end(),
                     is_writing);
}

bool is_log(const FileUse& use) {
  return use.accesses.front() == Access::append && !writes_after_asking(use) &&
         !use.is_read_by_own_program;
}

// Whether what the run does could depend on whether the file is there.
bool asks_first(const FileUse& use) {
  return !is_writing(use.accesses.front()) || use.accesses.front() == Access::make;
}

bool is_gone(const fs::path& path) {
  return change_time(path) == 0;
}

// A folder that an earlier run has made may have come with files in it.
bool is_left_by_run(const OutsideUses& uses, const fs::path& path, const FileUse& use) {
  return use.existed() &&
         (uses.left_by_runs.contains(path) ||
          (use.changed_at < uses.set_up_at &&
           holds_upwards(path, [&](auto& above) { return uses.left_by_runs.contains(above); })));
}

// Whether the set-up has given the file its content. If the set-up only touched it and the run then
// read it, that content was the user's.
bool is_renewed(const OutsideUses& uses, const fs::path& path, const FileUse& use) {
  const auto is_replaced = [&](const fs::path& one) {
    return has_use(uses.others, one, [](const FileUse& own) { return own.has(Access::replace); });
  };
  return holds_upwards(path, is_replaced) ||
         (use.changed_at >= uses.set_up_at &&
          !(use.takes_earlier_content() && has_use(uses.others, path, &FileUse::existed)));
}

// Whether the run changes content that the set-up did not give the file. A file that the set-up has
// changed counts as reset, as a database would be, unless the run replaces it and the set-up had
// only added to it.
bool changes_earlier_content(const OutsideUses& uses, const fs::path& path, const FileUse& use) {
  if (use.changed_at >= uses.set_up_at) {
    return use.has(Access::replace) && !is_renewed(uses, path, use);
  }
  return use.has(Access::share) || (use.has_write() && change_time(path) != use.changed_at);
}

void add_earlier_file(const OutsideUses& uses, const fs::path& path, const FileUse& use,
                      Traces& traces) {
  if (is_left_by_run(uses, path, use)) {
    if (use.takes_earlier_content() || !writes_within(uses.run, path)) {
      traces.leftovers.push_back(path);
    } else if (asks_first(use) && use.has_write() && !is_gone(path)) {
      traces.asked_for.push_back(path);
    }
  } else if (use.has_write() && is_gone(path)) {
    if (!is_renewed(uses, path, use)) {
      traces.used_up.push_back(path);
    }
  } else if (use.takes_earlier_content() && changes_earlier_content(uses, path, use)) {
    traces.changed.push_back(path);
  }
}

void add_file(const OutsideUses& uses, const fs::path& path, const FileUse& use, Traces& traces) {
  if (is_log(use)) {
    if (use.has(Access::read)) {
      traces.logs.push_back(path);
    }
    return;
  }
  if (use.existed()) {
    add_earlier_file(uses, path, use, traces);
  }
  std::error_code unknown;
  const bool is_folder = fs::is_directory(path, unknown);
  const bool is_changed =
      use.has(Access::share) ||
      (use.has_write() && (!use.existed() || change_time(path) != use.changed_at));
  const bool stays = is_changed && !is_gone(path) && (!is_folder || use.has_write());
  if (stays) {
    traces.written.push_back(path);
  }
  if (stays && !use.existed()) {
    traces.made.push_back(path);
  }
  const bool is_asked_for = use.has(Access::read) || (asks_first(use) && (stays || use.existed()));
  if ((is_changed || (use.changed_at >= uses.set_up_at && !is_folder)) && is_asked_for &&
      (!is_folder || fs::is_empty(path, unknown))) {
    traces.exclusive.push_back(path);
  }
}

} // namespace

Traces traces_of(const OutsideUses& uses) {
  Traces traces;
  for (const auto& [path, use] : uses.run) {
    add_file(uses, path, use, traces);
  }
  // A run finds a file without naming it if it lists the file's folder.
  for (const fs::path& path : uses.left_by_runs) {
    if (!uses.run.contains(path) && has_use(uses.run, path.parent_path(), [](const FileUse& use) {
          return use.has(Access::list);
        })) {
      traces.listed.push_back(path);
    }
  }
  for (const auto& [path, use] : uses.others) {
    if (is_taken(path, use) && !uses.left_by_runs.contains(path) &&
        !has_use(uses.run, path, &FileUse::has_write)) {
      traces.used_up.push_back(path);
    }
  }
  return traces;
}

std::string name_first(const std::vector<fs::path>& files) {
  return files.front().string() +
         (files.size() > 1 ? " and " + counted(files.size() - 1, "more file") : "");
}

} // namespace flagcost::run
