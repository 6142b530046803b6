#include "build/builder/cache.hpp"

#include "base/host/host.hpp"
#include "base/support/environment.hpp"
#include "base/support/safekeeping.hpp"
#include "build/source/obtain.hpp"

namespace flagcost::build {

fs::path default_cache() {
  const fs::path xdg = environment_variable("XDG_CACHE_HOME");
  return (xdg.is_absolute() ? xdg : fs::path(environment_variable("HOME")) / ".cache") / "flagcost";
}

Cache::Cache(const fs::path& folder, source::Exclude not_source, Progress& progress)
    : _not_source(std::move(not_source)), _progress(progress) {
  try {
    // A folder that the user has made keeps its mode. Each entry in it is private by itself.
    if (!fs::exists(folder) || (folder == default_cache() && !fs::is_symlink(folder))) {
      make_own_folder(folder);
    }
    require_room(folder);
  } catch (const Error& error) {
    fail("the cache cannot be used: {}; or choose another with --cache", error.what());
  }
  _folder = fs::canonical(folder);
  _users_lock = FileLock::acquire(users_lock(_folder), FileLock::Mode::shared,
                                  [&] { _progress.say("waiting for the cache to be pruned"); });
  for (const auto& message : keep_files_of_killed_runs(_folder)) {
    _progress.warn(message);
  }
  take_build_set();
  start_building();
}

// The users of a set hold a shared lock on a file that names their machine.
void Cache::take_build_set() {
  const FileLock choosing =
      FileLock::acquire(_folder / "locks" / "sets", FileLock::Mode::exclusive);
  for (;; ++_build_set) {
    const fs::path file = _folder / "locks" / fmt::format("set-{}", _build_set);
    if (FileLock::try_acquire(file, FileLock::Mode::exclusive)) {
      write_file(file, host_name());
    }
    if (read_file(file) == host_name()) {
      _build_set_lock = FileLock::acquire(file, FileLock::Mode::shared);
      return;
    }
  }
}

void Cache::lock_machine(FileLock::Mode mode) {
  _machine_lock.reset();
  _machine_lock = FileLock::acquire(_folder / "locks" / ("host-" + host_name()), mode, [&] {
    _progress.say("waiting for another flagcost, so that building does not disturb measuring");
  });
}

source::Snapshot Cache::add_source(const Source& source) const {
  return source::obtain(source, _folder, _not_source, [&](std::string_view what) {
    _progress.say(fmt::format("fetching {}", what));
  });
}

source::Snapshot Cache::add_prebuilt(const fs::path& folder) const {
  const auto is_left_out = [&](const fs::path& entry) {
    return entry.filename() == ".git" || entry == _folder || _not_source(entry);
  };
  return source::SourceCache(_folder).add(fs::canonical(folder), is_left_out, "");
}

} // namespace flagcost::build
