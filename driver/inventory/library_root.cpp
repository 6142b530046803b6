#include "inventory/library_root.hpp"

#include <fnmatch.h>

#include <set>
#include <sstream>

namespace flagcost::inventory {

LibraryRoot::LibraryRoot(std::vector<std::shared_ptr<const FileTree>> trees)
    : _trees(std::move(trees)), _preloaded(words_in("/etc/ld.so.preload")) {
  // The loader reads a cache that ldconfig makes from these files. musl has a file of its own.
  Strings words{"include", "/etc/ld.so.conf", "include", "/etc/ld-musl-*.path"};
  std::set<std::string> included;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (words[at] != "include" || ++at == words.size()) {
      append_new(_configured_folders, at < words.size() ? Strings{words[at]} : Strings());
      continue;
    }
    Strings more;
    for (const std::string& path : files_matching(fs::path("/etc") / words[at])) {
      append(more, included.insert(path).second ? words_in(path) : Strings());
    }
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(at) + 1, more.begin(), more.end());
  }
}

std::optional<Member> LibraryRoot::file(const std::string& path) const {
  for (const auto& tree : _trees) {
    auto place = tree->resolve(path);
    // A package relies on the system's links from /lib to /usr/lib.
    if (!place && tree->is_package) {
      place = tree->resolve(path.starts_with("/usr/") ? path.substr(4) : "/usr" + path);
    }
    if (place) {
      return Member{{tree->path_of(*place), *tree->entries.at(*place).stored},
                    tree->name_of(*place),
                    tree,
                    *place,
                    !tree->is_folder};
    }
  }
  if (std::error_code absent; _trees.empty() && fs::is_regular_file(path, absent)) {
    const std::string real = fs::canonical(path, absent);
    return Member{{real, real}, place_of(real)};
  }
  return std::nullopt;
}

Strings LibraryRoot::system_folders(const binary::Architecture& architecture) const {
  Strings folders = _configured_folders;
  append_new(folders, {fmt::format("/lib/{}", architecture.multiarch),
                       fmt::format("/usr/lib/{}", architecture.multiarch), "/lib64", "/usr/lib64",
                       "/lib", "/usr/local/lib", "/usr/lib"});
  return folders;
}

Strings LibraryRoot::words_in(const std::string& path) const {
  constexpr std::size_t largest_file = 65536;
  const auto found = file(path);
  Strings words;
  for (const std::string& line :
       lines(found ? try_read_file(found->stored, largest_file).value_or("") : "")) {
    std::istringstream stream(replace_all(line.substr(0, line.find('#')), ":", " "));
    for (std::string word; stream >> word;) {
      words.push_back(word);
    }
  }
  return words;
}

Strings LibraryRoot::files_matching(const fs::path& pattern) const {
  std::set<std::string> paths;
  const auto add = [&](const std::string& path) {
    if (fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0) {
      paths.insert(path);
    }
  };
  for (const auto& tree : _trees) {
    for (auto at = tree->entries.lower_bound("etc/");
         at != tree->entries.end() && at->first.starts_with("etc/"); ++at) {
      add("/" + at->first);
    }
  }
  if (std::error_code absent; _trees.empty()) {
    for (const auto& entry : fs::directory_iterator(pattern.parent_path(), absent)) {
      add(entry.path());
    }
  }
  return {paths.begin(), paths.end()};
}

} // namespace flagcost::inventory
