#include "build/cache.hpp"
#include "support/hash.hpp"

#include <set>

namespace flagcost::build {
namespace {

std::vector<fs::path> all_below(const fs::path& tree) {
  return {fs::recursive_directory_iterator(tree), {}};
}

std::string state_of(const fs::path& path) {
  std::error_code gone;
  if (!fs::is_regular_file(path, gone)) {
    return fs::exists(fs::symlink_status(path, gone)) ? "other" : "gone";
  }
  return fmt::format("{} {} {}", fs::file_size(path),
                     fs::last_write_time(path).time_since_epoch().count(),
                     kind_of_file(path) == FileKind::program ? sha256_of_file(path) : "");
}

} // namespace

void write_manifest(const fs::path& manifest, const fs::path& tree,
                    const std::vector<fs::path>& inputs) {
  std::vector<fs::path> paths = all_below(tree);
  paths.push_back(tree);
  append(paths, inputs);
  std::string text;
  for (const auto& path : paths) {
    text += path.string() + '\0' + state_of(path) + '\0';
  }
  write_file(manifest, text);
}

bool restore_from_manifest(const fs::path& manifest, const fs::path& tree) {
  const Strings fields = split(try_read_file(manifest).value_or(""), '\0');
  std::set<fs::path> listed;
  for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
    if (state_of(fields[i]) != fields[i + 1]) {
      return false;
    }
    listed.insert(fields[i]);
  }
  if (!listed.contains(tree)) { // there is no manifest, or the cache was moved
    return false;
  }
  for (const auto& path : all_below(tree)) {
    if (!listed.contains(path)) {
      remove_tree(path);
    }
  }
  return true;
}

} // namespace flagcost::build
