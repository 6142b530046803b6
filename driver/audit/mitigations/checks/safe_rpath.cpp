#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::safe_rpath {

constexpr std::string_view open_folder = "libraries are searched in a folder that others can write "
                                         "to; remove it from -Wl,-rpath, or stay below $ORIGIN/..";

// A folder that is missing can be made by whoever may write to the one above it.
bool is_open_to_others(fs::path folder) {
  if (is_within(folder, "/home") ||
      is_within(folder, "/proc")) { // as /proc/self/cwd leads anywhere
    return true;
  }
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    std::error_code absent;
    const fs::file_status status = fs::status(folder, absent);
    if (contains(Strings{"/tmp", "/var/tmp", "/dev/shm", "/run/lock"}, folder.string()) ||
        (!absent && (status.permissions() & fs::perms::others_write) != fs::perms::none)) {
      return true;
    }
  }
  return false;
}

void conclude(const FileScan& file, SiteCounter& sites) {
  for (const std::string& entry : file.binary.library_paths) {
    const fs::path folder = fs::path(entry).lexically_normal();
    const std::string first = split(entry, '/').front();
    if (first == "$ORIGIN" || first == "${ORIGIN}") {
      // With enough steps up, the path starts at the root, wherever the file lies.
      const fs::path rest = fs::path("./" + entry.substr(first.size())).lexically_normal();
      sites.property(!rest.native().starts_with("../../") ||
                         !is_open_to_others(("/" / rest).lexically_normal()),
                     open_folder, entry);
    } else if (!folder.is_absolute()) {
      sites.miss(
          {.label = entry.empty() ? "(empty)" : std::string_view(entry)},
          "libraries are searched relative to the current folder; start the path at $ORIGIN");
    } else {
      sites.property(!is_open_to_others(folder), open_folder, entry);
    }
  }
}

extern const Mitigation mitigation{
    .name = "safe-rpath",
    .description = "RPATH and RUNPATH name no folder that others can write to",
    .sites = "Their entries",
    .protected_by =
        "`$ORIGIN`, or an absolute path outside `/home`, `/proc`, the temporary folders, and "
        "those that everyone may write to on this machine",
    .not_proven = "Permissions on the machine where the file will run",
    .needs = Needs::linked_file,
    .any_miss_is_a_loss = true,
    .conclude = conclude};

} // namespace flagcost::audit::safe_rpath
