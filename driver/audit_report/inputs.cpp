#include "audit_report/inputs.hpp"

#include "audit/audit.hpp"
#include "support/error.hpp"
#include "support/terminal.hpp"

namespace flagcost::audit_report {

std::vector<fs::path> expand_paths(const std::vector<fs::path>& paths) {
  if (paths.empty()) {
    fail("nothing to audit; name a file or a folder");
  }
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      files.push_back(path);
      continue;
    }
    const std::size_t before = files.size();
    for (const fs::path& file : files_below(path)) {
      // A file that cannot be read may be a binary, so it stays and is reported.
      const auto start = try_read_file(file, 8);
      if (!start || audit::has_binary_magic(*start)) {
        files.push_back(file);
      }
    }
    if (files.size() == before) {
      fail("{} holds no ELF file or archive", printable(path.string()));
    }
  }
  return files;
}

} // namespace flagcost::audit_report
