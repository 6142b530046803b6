#include "audit/inventory/packages.hpp"

#include "base/support/text.hpp"

#include <set>

namespace flagcost::inventory {
namespace {

using AddFile = std::function<void(std::string_view path, const std::string& package)>;

// The file is named like libc6:amd64.list. In an image without dpkg, a checksum precedes each path.
void read_dpkg_list(const fs::path& place, std::string_view text, const AddFile& add) {
  constexpr std::size_t checksum_and_gap = 34;
  const std::string package = split(place.stem().string(), ':').front();
  while (!text.empty()) {
    add(slice(take_line(text), place.extension() == ".list" ? 0 : checksum_and_gap), package);
  }
}

// Lines that start with P, F and R give a package, one of its folders and a file in that.
void read_apk_database(std::string_view text, const AddFile& add) {
  std::string package;
  std::string folder;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.starts_with("P:")) {
      package = line.substr(2);
      folder.clear();
    } else if (line.starts_with("F:")) {
      folder = line.substr(2);
    } else if (line.starts_with("R:")) {
      add(fmt::format("{}/{}", folder, line.substr(2)), package);
    }
  }
}

} // namespace

std::map<std::string, std::string> packages_in(const FileTree& tree) {
  constexpr std::size_t largest_record = std::size_t{64} << 20U;
  const auto name_in = [](std::string_view path) { return path.substr(path.rfind('/') + 1); };
  std::set<std::string_view> names; // most listed files are no code, and following a path is slow
  for (const auto& [place, entry] : tree.entries) {
    if (entry.kind.content != Content::other) {
      names.insert(name_in(place));
    }
  }
  std::map<std::string, std::string> packages;
  const AddFile add = [&](std::string_view path, const std::string& package) {
    const fs::path place = names.contains(name_in(path)) ? place_of(path) : "";
    // The folder may be a link, as /bin is, but a link of another package does not own its target.
    if (const auto folder = place.empty() ? std::nullopt : tree.follow(place.parent_path())) {
      packages.emplace(*folder / place.filename(), package);
    }
  };
  for (const auto& [place, entry] : tree.entries) {
    const bool is_dpkgs = place.starts_with("var/lib/dpkg/") && is_metadata(place);
    if (entry.stored && (is_dpkgs || place.ends_with("lib/apk/db/installed"))) {
      const std::string text = try_read_file(*entry.stored, largest_record).value_or("");
      is_dpkgs ? read_dpkg_list(place, text, add) : read_apk_database(text, add);
    }
  }
  return packages;
}

} // namespace flagcost::inventory
