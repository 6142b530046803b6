#include "audit/inventory/file_tree.hpp"

#include "base/support/text.hpp"

namespace flagcost::inventory {

std::string FileTree::path_of(const std::string& place) const {
  if (place.empty()) {
    return path;
  }
  return is_folder ? (fs::path(path) / place).string() : path + "!" + place;
}

std::string FileTree::name_of(const std::string& place) const {
  return name.empty() || place.empty() ? name + place : name + "!" + place;
}

std::optional<std::string> FileTree::follow(const std::string& place) const {
  constexpr unsigned most_links = 40; // as in Linux
  Strings walked;
  Strings ahead = split(place, '/');
  for (unsigned links = 0; !ahead.empty() && links <= most_links;) {
    const std::string step = ahead.front();
    ahead.erase(ahead.begin());
    if (step == ".." && !walked.empty()) {
      walked.pop_back();
    } else if (!step.empty() && step != "." && step != "..") {
      walked.push_back(step);
      const auto found = entries.find(join(walked, "/"));
      if (found != entries.end() && !found->second.link.empty()) {
        ++links;
        walked.resize(found->second.link.starts_with('/') ? 0 : walked.size() - 1);
        const Strings steps = split(found->second.link, '/');
        ahead.insert(ahead.begin(), steps.begin(), steps.end());
      }
    }
  }
  return ahead.empty() ? std::optional(join(walked, "/")) : std::nullopt;
}

std::optional<std::string> FileTree::resolve(const std::string& place) const {
  const auto end = follow(place);
  return end && entries.contains(*end) && entries.at(*end).stored ? end : std::nullopt;
}

bool FileTree::is_root() const {
  return std::ranges::any_of(std::array{"lib64/ld-linux-x86-64.so.2", "lib/ld-linux-aarch64.so.1",
                                        "lib/ld-musl-x86_64.so.1", "lib/ld-musl-aarch64.so.1"},
                             [&](const char* place) { return resolve(place).has_value(); });
}

void FileTree::remove_below(const std::string& place, unsigned layer) {
  const std::string folder = place.empty() ? "" : place + "/";
  for (auto at = entries.lower_bound(folder);
       at != entries.end() && at->first.starts_with(folder);) {
    at = at->second.layer < layer ? entries.erase(at) : std::next(at);
  }
}

std::string place_of(std::string_view path) {
  return join(without(split(path, '/'), {"", "."}), "/");
}

} // namespace flagcost::inventory
