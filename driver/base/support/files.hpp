#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace flagcost {

namespace fs = std::filesystem;

// Owns an open file descriptor.
class Descriptor {
public:
  explicit Descriptor(int fd = -1) : _fd(fd) {}
  Descriptor(Descriptor&& other) noexcept : _fd(std::exchange(other._fd, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return _fd; }
  explicit operator bool() const { return _fd >= 0; }

private:
  int _fd;
};

// The next five functions throw Error with the path and the system's reason.
Descriptor open_file(const fs::path& path, int flags);
// Reads the whole file, or at most its first `limit` bytes.
std::string read_file(const fs::path& path, std::size_t limit = std::string::npos);
// Reads at most the last `limit` bytes.
std::string read_tail(const fs::path& path, std::size_t limit);
// Replaces the file in one step, so that no reader sees half of it. Makes missing folders.
void write_file(const fs::path& path, std::string_view content);
// Appends in a single write, so that lines from several processes do not mix.
void append_to_file(const fs::path& path, std::string_view content);

// Like read_file, but returns nothing if the file cannot be read.
std::optional<std::string> try_read_file(const fs::path& path,
                                         std::size_t limit = std::string::npos);

// The regular files below a folder, sorted. Links are not followed.
std::vector<fs::path> files_below(const fs::path& folder);

// Everything below a folder, each folder before what it holds. Links are not followed.
inline std::vector<fs::path> entries_below(const fs::path& folder) {
  return {fs::recursive_directory_iterator(folder), {}};
}

// Removes a file or a folder with all that it holds, including read-only folders. Never throws.
void remove_tree(const fs::path& path) noexcept;

// Makes a folder that only its owner may enter, or closes the one that is there. It also gets the
// sticky bit, which means nothing on such a folder and marks it as flagcost's. Throws Error.
void make_own_folder(const fs::path& path);
// Whether the folder has that mark. No other folder may be removed because of its name alone.
bool is_own_folder(const fs::path& path);

// Records that an entry of the cache is flagcost's, and in use now.
void mark_used(const fs::path& path);

// Whether the path is the folder or lies below it. Only the names count: links are not resolved.
bool is_within(const fs::path& path, const fs::path& folder);

// Whether the file system that holds the path has next to no room left.
bool is_disk_full(const fs::path& path);
// Throws DiskFull if it has.
void require_room(const fs::path& folder);

// Makes a folder of flagcost's own with a new name of a fixed length. Throws Error.
fs::path make_unique_folder(const fs::path& parent);

// A new, private folder that is removed with this object. Its name always has the same length, so
// that paths inside it are equally long in every run.
class TemporaryFolder {
public:
  explicit TemporaryFolder(const fs::path& parent = fs::temp_directory_path())
      : _path(make_unique_folder(parent)) {}
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove_tree(_path); }

  const fs::path& path() const { return _path; }
  fs::path operator/(const fs::path& name) const { return _path / name; }

private:
  fs::path _path;
};

// A `program` is an ELF executable or shared library. An `object` is any other ELF file, or a
// static library.
enum class FileKind : std::uint8_t { other, object, program };

// Tells the kind from the file's first bytes. A file that cannot be read is `other`.
FileKind kind_of_file(const fs::path& path);
inline bool names_shared_library(std::string_view name) {
  return name.ends_with(".so") || name.find(".so.") != std::string_view::npos;
}

} // namespace flagcost
