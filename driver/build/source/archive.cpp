#include "base/support/interrupt.hpp"
#include "base/support/utf8_names.hpp"
#include "build/source/fetch.hpp"

#include <archive.h>
#include <archive_entry.h>

namespace flagcost::source {
namespace {

// Unpacks every member of the archive below a folder. The folder's path must end in a slash and
// must not lead through a link.
void extract(const fs::path& file, const std::string& folder, const std::string& name) {
  const auto locale = use_utf8_names();

  const std::shared_ptr<archive> reader(archive_read_new(), archive_read_free);
  const std::shared_ptr<archive> writer(archive_write_disk_new(), archive_write_free);
  std::string place; // names the current member in messages
  // Returns false at the end of the archive or of a member. Even a warning fails, since it means
  // that a member differs from what was packed.
  const auto check = [&](const std::shared_ptr<archive>& from, la_ssize_t status) {
    throw_if_interrupted();
    if (status < ARCHIVE_OK) {
      std::string reason =
          archive_error_string(from.get()) ? archive_error_string(from.get()) : "it is damaged";
      // Only in the writer's errors does the number say more than the text, such as a full disk.
      if (const int code = archive_errno(from.get()); from == writer && code > 0 && code != ELOOP) {
        reason += ": " + std::generic_category().message(code);
      }
      fail("cannot unpack {}: {}{}", name, place, replace_all(reason, folder, ""));
    }
    return status != ARCHIVE_EOF;
  };

  archive_read_support_filter_all(reader.get());
  archive_read_support_format_all(reader.get());
  // Names with `..` and names that lead through a link are refused. Owners, set-user-ID bits, ACLs
  // and extended attributes are not restored, even for root.
  archive_write_disk_set_options(writer.get(), ARCHIVE_EXTRACT_TIME |
                                                   ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                                   ARCHIVE_EXTRACT_SECURE_SYMLINKS);
  constexpr std::size_t block_size = 65536;
  check(reader, archive_read_open_filename(reader.get(), file.c_str(), block_size));
  archive_entry* member = nullptr;
  while (check(reader, archive_read_next_header(reader.get(), &member))) {
    const char* path = archive_entry_pathname(member);
    // A link that is named `.` would replace the folder itself, and make another one the source.
    if (!path || (archive_entry_filetype(member) != AE_IFDIR &&
                  fs::path(folder + path + "/").lexically_normal() == folder)) {
      fail("cannot unpack {}: a file in it has no name", name);
    }
    place = fmt::format("{}: ", path);
    archive_entry_copy_pathname(member, (folder + path).c_str());
    if (const char* target = archive_entry_hardlink(member)) {
      archive_entry_copy_hardlink(member, (folder + target).c_str());
    }
    check(writer, archive_write_header(writer.get(), member));
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const bool has_data = !archive_entry_size_is_set(member) || archive_entry_size(member) > 0;
    while (has_data &&
           check(reader, archive_read_data_block(reader.get(), &block, &size, &offset))) {
      check(writer, archive_write_data_block(writer.get(), block, size, offset));
    }
    check(writer, archive_write_finish_entry(writer.get()));
    place.clear();
  }
  check(writer, archive_write_close(writer.get()));
}

} // namespace

void download_archive(const std::string& url, const fs::path& file) {
  run_tool({.arguments = {"curl", "--silent", "--show-error", "--fail", "--location", "--globoff",
                          "--proto", "=http,https", "--netrc-optional", "--connect-timeout", "30",
                          "--speed-time", "60", "--output", file.string(), "--url", url},
            .timeout_seconds = download_seconds},
           "curl", "download " + url);
}

fs::path unpack_archive(const fs::path& file, const fs::path& folder, const std::string& name) {
  fs::create_directory(folder);
  extract(file, fs::canonical(folder) / "", name);
  std::vector<fs::path> top(fs::directory_iterator(folder), {});
  // The Finder adds this folder to every zip file that it makes.
  std::erase(top, folder / "__MACOSX");
  if (top.empty()) {
    fail("cannot unpack {}: it holds no files", name);
  }
  const bool wrapped = top.size() == 1 && fs::is_directory(fs::symlink_status(top.front()));
  return wrapped ? top.front() : folder;
}

} // namespace flagcost::source
