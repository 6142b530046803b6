#include "base/support/files.hpp"

#include "base/support/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace flagcost {
namespace {

constexpr mode_t own_folder_mode = S_ISVTX | S_IRWXU;

std::string read_from(const Descriptor& file, const fs::path& path, std::size_t limit) {
  std::string content;
  std::array<char, 65536> buffer; // filled by read
  while (content.size() < limit) {
    const ssize_t size =
        read(file.get(), buffer.data(), std::min(buffer.size(), limit - content.size()));
    if (size < 0) {
      fail("cannot read {}: {}", path.string(), std::strerror(errno));
    }
    if (size == 0) {
      break;
    }
    content.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return content;
}

void write_all(const Descriptor& file, const fs::path& path, std::string_view content) {
  while (!content.empty()) {
    const ssize_t size = write(file.get(), content.data(), content.size());
    if (size < 0) {
      fail("cannot write {}: {}", path.string(), std::strerror(errno));
    }
    content.remove_prefix(static_cast<std::size_t>(size));
  }
}

void make_folders_writable(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(path, ignored))) {
    return;
  }
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (fs::directory_iterator at(path, ignored), end; at != end; at.increment(ignored)) {
    make_folders_writable(at->path());
  }
}

} // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const Descriptor previous(std::exchange(_fd, std::exchange(other._fd, -1)));
  return *this;
}

Descriptor::~Descriptor() {
  if (_fd >= 0) {
    close(_fd);
  }
}

Descriptor open_file(const fs::path& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!file) {
    fail("cannot {} {}: {}", (flags & O_CREAT) != 0 ? "write" : "read", path.string(),
         std::strerror(errno));
  }
  return file;
}

std::string read_file(const fs::path& path, std::size_t limit) {
  return read_from(open_file(path, O_RDONLY), path, limit);
}

std::string read_tail(const fs::path& path, std::size_t limit) {
  const Descriptor file = open_file(path, O_RDONLY);
  const off_t size = lseek(file.get(), 0, SEEK_END);
  lseek(file.get(), std::max<off_t>(0, size - static_cast<off_t>(limit)), SEEK_SET);
  return read_from(file, path, limit);
}

std::optional<std::string> try_read_file(const fs::path& path, std::size_t limit) {
  try {
    return read_file(path, limit);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error); // if this fails, so does open_file
  const fs::path draft = fmt::format("{}.{}.part", path.string(), gettid());
  try {
    write_all(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC), path, content);
    fs::rename(draft, path);
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

void append_to_file(const fs::path& path, std::string_view content) {
  write_all(open_file(path, O_WRONLY | O_CREAT | O_APPEND), path, content);
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink() && entry.is_regular_file()) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

void remove_tree(const fs::path& path) noexcept {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) {
    make_folders_writable(path);
    fs::remove_all(path, error);
  }
}

bool is_disk_full(const fs::path& path) {
  constexpr std::uintmax_t next_to_nothing = std::uintmax_t{64} << 10U;
  std::error_code unknown;
  const fs::space_info space = fs::space(path, unknown);
  return !unknown && space.capacity > 0 &&
         (geteuid() == 0 ? space.free : space.available) < next_to_nothing;
}

void require_room(const fs::path& folder) {
  if (is_disk_full(folder)) {
    throw DiskFull(fmt::format(
        "there is no room left in {}; free some space{}", folder.string(),
        folder == fs::temp_directory_path() ? ", or set TMPDIR to a folder that has more" : ""));
  }
}

void make_own_folder(const fs::path& path) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored); // if this fails, so does mkdir
  if (mkdir(path.c_str(), own_folder_mode) != 0 && errno != EEXIST) {
    fail("cannot make the folder {}: {}", path.string(), std::strerror(errno));
  }
  chmod(path.c_str(), own_folder_mode);
}

bool is_own_folder(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 &&
         (status.st_mode & ~mode_t{S_ISGID}) == (S_IFDIR | own_folder_mode);
}

void mark_used(const fs::path& path) {
  make_own_folder(path);
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

fs::path make_unique_folder(const fs::path& parent) {
  std::error_code ignored;
  fs::create_directories(parent, ignored); // if this fails, so does mkdtemp
  require_room(parent);
  std::string name = (fs::absolute(parent) / "flagcost-XXXXXX").string();
  if (!mkdtemp(name.data())) {
    fail("cannot make a folder in {}: {}", parent.string(), std::strerror(errno));
  }
  chmod(name.c_str(), own_folder_mode);
  return name;
}

FileKind kind_of_file(const fs::path& path) {
  constexpr std::size_t type_offset = 16;
  const std::string header = try_read_file(path, type_offset + 1).value_or("");
  if (header.size() > type_offset && header.starts_with("\177ELF")) {
    const char type = header[type_offset];
    return type == 2 || type == 3 ? FileKind::program : FileKind::object;
  }
  return header.starts_with("!<arch>\n") ? FileKind::object : FileKind::other;
}

} // namespace flagcost
