#include "measure/run/starting_state.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::run {
namespace {

bool is_unchanged(const fs::path& path, const fs::path& backup) {
  const fs::file_type type = fs::symlink_status(backup).type();
  if (fs::symlink_status(path).type() != type) {
    return false;
  }
  if (type == fs::file_type::symlink) {
    return fs::read_symlink(path) == fs::read_symlink(backup);
  }
  return type == fs::file_type::directory ||
         (fs::file_size(path) == fs::file_size(backup) &&
          fs::last_write_time(path) == fs::last_write_time(backup));
}

// The file gets its old time back too, so that the cache still knows the build.
void put_back(const fs::path& backup, const fs::path& path) {
  remove_tree(path);
  if (fs::is_symlink(backup)) {
    fs::copy_symlink(backup, path);
  } else if (fs::is_directory(backup)) {
    fs::create_directory(path);
  } else {
    fs::copy_file(backup, path);
    fs::last_write_time(path, fs::last_write_time(backup));
  }
}

} // namespace

StartingState::StartingState(const fs::path& tree, const fs::path& parent)
    : _tree(tree), _backups(parent) {
  std::ranges::copy(entries_below(tree), std::inserter(_entries, _entries.end()));
}

// After an interrupt too, the next study must find the tree as it was built.
StartingState::~StartingState() {
  restore();
}

std::optional<std::string> StartingState::restore() const {
  if (!_tree_changes) {
    return std::nullopt;
  }
  try {
    for (const auto& path : entries_below(_tree)) {
      if (!_entries.contains(path)) {
        remove_tree(path);
      }
    }
    for (const auto& backup : entries_below(_backups.path())) {
      const fs::path path = _tree / backup.lexically_relative(_backups.path());
      if (_entries.contains(path) && !is_unchanged(path, backup)) {
        put_back(backup, path);
      }
    }
    return std::nullopt;
  } catch (const fs::filesystem_error& error) {
    return fmt::format(
        "the run leaves {} for the next one to find, and that cannot be undone ({}); "
        "have it write to $SCRATCH",
        error.path1().string(), error.code().message());
  }
}

} // namespace flagcost::run
