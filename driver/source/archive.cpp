#include "source/archive.hpp"

#include "source/tool.hpp"
#include "support/error.hpp"

namespace flagcost::source {

void download_archive(const std::string& url, const fs::path& file) {
  run_tool({.arguments = {"curl", "--silent", "--show-error", "--fail", "--location", "--globoff",
                          "--proto", "=http,https", "--netrc-optional", "--connect-timeout", "30",
                          "--speed-time", "60", "--output", file.string(), "--url", url},
            .timeout_seconds = download_seconds},
           "curl", "download " + url);
}

fs::path unpack_archive(const fs::path& archive, const fs::path& folder, const std::string& name) {
  fs::create_directory(folder);
  // Unless given -P, bsdtar refuses names with `..` and names that lead through a link, and takes
  // absolute names as relative. The options keep root from restoring owners and privileges.
  run_tool({.arguments = {"bsdtar", "-x", "--no-same-owner", "--no-same-permissions", "--no-acls",
                          "--no-xattrs", "--no-fflags", "-f", archive.string()},
            .folder = folder,
            .environment = {{"LC_ALL", "C.UTF-8"}}}, // else it refuses names with accents
           "libarchive-tools", "unpack " + name);
  std::vector<fs::path> top(fs::directory_iterator(folder), {});
  // The Finder adds this folder to every zip file that it makes.
  std::erase(top, folder / "__MACOSX");
  if (top.empty()) {
    fail("cannot unpack {}: it holds no files", name);
  }
  const bool wrapped = top.size() == 1 && fs::is_directory(fs::symlink_status(top.front()));
  return wrapped ? top.front() : folder;
}

void unpack_package(const fs::path& description, const fs::path& folder) {
  run_tool({.arguments = {"dpkg-source", "--no-copy", "-x", description.string(), folder.string()}},
           "dpkg-dev", "unpack " + description.filename().string());
}

} // namespace flagcost::source
