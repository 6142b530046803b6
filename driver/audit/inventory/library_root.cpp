#include "audit/inventory/library_root.hpp"

#include <fnmatch.h>

#include <set>
#include <sstream>

namespace flagcost::inventory {
namespace {

// A package relies on the system's links from /lib to /usr/lib.
Strings paths_in(const FileTree& tree, const std::string& path) {
  if (!tree.is_package) {
    return {path};
  }
  return {path, path.starts_with("/usr/") ? path.substr(4) : "/usr" + path};
}

} // namespace

std::optional<Member> LibraryRoot::file(const std::string& path) const {
  for (const auto& tree : _trees) {
    for (const std::string& spelling : paths_in(*tree, path)) {
      if (const auto place = tree->resolve(spelling)) {
        Member member = member_at(tree, *place);
        member.stored = *tree->entries.at(*place).stored;
        return member;
      }
    }
  }
  if (std::error_code absent; _trees.empty() && fs::is_regular_file(path, absent)) {
    const std::string real = fs::canonical(path, absent);
    return Member{{real, real}, place_of(real)};
  }
  return std::nullopt;
}

bool LibraryRoot::has_folder(const std::string& path) const {
  for (const auto& tree : _trees) {
    for (const std::string& spelling : paths_in(*tree, path)) {
      const std::string start = tree->follow(spelling).value_or("") + "/";
      const auto first = tree->entries.lower_bound(start);
      if (first != tree->entries.end() && first->first.starts_with(start)) {
        return true;
      }
    }
  }
  std::error_code absent;
  return _trees.empty() && fs::is_directory(path, absent);
}

Strings LibraryRoot::configured_folders() const {
  Strings folders;
  Strings words{"include", "/etc/ld.so.conf"};
  std::set<std::string> included;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (words[at] != "include" || ++at == words.size()) {
      if (at < words.size() && words[at].starts_with('/')) {
        append_new(folders, {words[at]});
      }
      continue;
    }
    Strings more;
    for (const std::string& path : files_matching(fs::path("/etc") / words[at])) {
      append(more, included.insert(path).second ? words_in(path) : Strings());
    }
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(at) + 1, more.begin(), more.end());
  }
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
