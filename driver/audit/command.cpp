#include "audit/command.hpp"

#include <unistd.h>

#include <set>

namespace flagcost::audit {
namespace {

// A link counts only if it leads to a file that is not listed yet.
std::vector<fs::path> files_and_links_below(const fs::path& folder) {
  std::vector<fs::path> files = files_below(folder);
  std::set<fs::path> links;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (std::error_code ignored; entry.is_symlink() && entry.is_regular_file(ignored)) {
      links.insert(entry.path());
    }
  }
  const fs::path root = fs::canonical(folder);
  std::set<fs::path> seen;
  for (const fs::path& file : files) {
    seen.insert((root / file.lexically_relative(folder)).lexically_normal());
  }
  for (const fs::path& link : links) {
    if (seen.insert(fs::canonical(link)).second) {
      files.push_back(link);
    }
  }
  std::ranges::sort(files);
  return files;
}

} // namespace

std::vector<fs::path> expand_paths(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      files.push_back(path);
      continue;
    }
    const std::size_t before = files.size();
    for (const fs::path& file : files_and_links_below(path)) {
      // A file that cannot be read may be a binary, so it stays and is reported.
      const auto start = try_read_file(file, binary::magic_size);
      if (!start || binary::has_binary_magic(file, *start)) {
        files.push_back(file);
      }
    }
    if (files.size() == before) {
      fail("{} holds no ELF file or archive", printable(path.string()));
    }
  }
  return files;
}

Report audit_paths(const std::vector<fs::path>& paths, const Options& options) {
  Report report{.scope = options.scope};
  for (const fs::path& path : expand_paths(paths)) {
    if (std::ranges::count(paths, path) == 0 && binary::is_debug_file(path)) {
      report.debug_files.push_back(path);
      continue;
    }
    try {
      report.files.push_back(audit_file(path, options));
    } catch (const Error& error) {
      report.errors.emplace_back(error.what());
    }
  }
  if (report.files.empty() && report.errors.empty()) {
    report.errors.emplace_back(
        "only debug files were found; audit the programs, and give this folder as --debug-dir");
  }
  return report;
}

} // namespace flagcost::audit
