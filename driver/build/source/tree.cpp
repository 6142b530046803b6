#include "build/source/tree.hpp"

#include "base/support/hash.hpp"
#include "base/support/interrupt.hpp"

namespace flagcost::source {
namespace {

// Lists the tree as relative paths, each folder before its contents. Sockets, pipes and devices are
// left out.
std::vector<fs::path> entries_of(const fs::path& root, const Exclude& exclude) {
  std::vector<fs::path> entries;
  for (fs::recursive_directory_iterator at(root), end; at != end; ++at) {
    throw_if_interrupted();
    if (exclude && exclude(at->path())) {
      at.disable_recursion_pending();
    } else if (at->is_symlink() || at->is_directory() || at->is_regular_file()) {
      entries.push_back(at->path().lexically_relative(root));
    }
  }
  std::ranges::sort(entries);
  return entries;
}

// The link's target as a relative path if it lies within the tree, and otherwise as an absolute
// one.
fs::path portable_target(const fs::path& link, const fs::path& root) {
  const fs::path target = (link.parent_path() / fs::read_symlink(link)).lexically_normal();
  return is_within(target, root) ? target.lexically_relative(link.parent_path()) : target;
}

} // namespace

std::string hash_tree(const fs::path& root, const Exclude& exclude) {
  Strings fields;
  for (const auto& entry : entries_of(root, exclude)) {
    throw_if_interrupted();
    const fs::path path = root / entry;
    fields.push_back(entry.string());
    if (fs::is_symlink(path)) {
      const fs::path target = portable_target(path, root);
      fields.push_back("link " + target.string());
      if (target.is_absolute() && fs::is_regular_file(target)) {
        fields.push_back(sha256_of_file(target));
      }
    } else if (fs::is_regular_file(path)) {
      const bool executable =
          (fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms::none;
      fields.push_back((executable ? "program " : "file ") + sha256_of_file(path));
    }
  }
  return sha256_of_fields(fields);
}

void copy_tree(const fs::path& root, const fs::path& copy, const Exclude& exclude) {
  // This is a day after the epoch, because make and ninja take the epoch for a missing file.
  const auto long_ago = std::chrono::file_clock::from_sys(
      std::chrono::system_clock::time_point(std::chrono::hours(24)));
  fs::create_directories(copy);
  for (const auto& entry : entries_of(root, exclude)) {
    throw_if_interrupted();
    const fs::path from = root / entry;
    const fs::path to = copy / entry;
    if (fs::is_symlink(from)) {
      fs::create_symlink(portable_target(from, root), to);
    } else if (fs::is_directory(from)) {
      fs::create_directory(to);
    } else {
      fs::copy_file(from, to);
      fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
      fs::last_write_time(to, kind_of_file(from) == FileKind::other ? fs::last_write_time(from)
                                                                    : long_ago);
    }
  }
}

} // namespace flagcost::source
