#include "study/workplace.hpp"

#include "store/result_file.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"

namespace flagcost::study {
namespace {

// With `--src .`, result files lie among the sources and must not count as a change to them.
bool is_result(const fs::path& path) {
  const std::string name = path.string();
  const fs::path file = name.substr(0, name.ends_with("-journal") ? name.rfind('-') : name.size());
  return (fs::is_regular_file(file) && is_result_file(file)) ||
         (name.ends_with(".jobs") && fs::exists(path / "state.json"));
}

} // namespace

fs::path default_cache() {
  const fs::path xdg = environment_variable("XDG_CACHE_HOME");
  return (xdg.is_absolute() ? xdg : fs::path(environment_variable("HOME")) / ".cache") / "flagcost";
}

Workplace::Workplace(const fs::path& cache, Progress& progress) : _progress(progress) {
  std::error_code error;
  fs::create_directories(cache, error);
  if (error) {
    fail("cannot make the cache folder {}: {}; choose another with --cache", cache.string(),
         error.message());
  }
  _cache = fs::canonical(cache);
  _use = FileLock::acquire(users_lock(_cache), FileLock::Mode::shared,
                           [&] { _progress.say("waiting for the cache to be pruned"); });
  start_building();
}

void Workplace::claim(FileLock::Mode mode) {
  _machine.reset();
  _machine = FileLock::acquire(_cache / "locks" / ("host-" + host_name()), mode, [&] {
    _progress.say("waiting for another flagcost, so that building does not disturb measuring");
  });
}

source::Exclude Workplace::not_sources() const {
  return [cache = _cache](const fs::path& entry) { return entry == cache || is_result(entry); };
}

} // namespace flagcost::study
