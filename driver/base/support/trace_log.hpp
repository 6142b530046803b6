#pragma once

#include "base/support/files.hpp"

#include <map>
#include <set>

// The log in which the tracer tells which files a command uses.
namespace flagcost {

// What a system call asks for. Those from `append` on can change the file.
enum class Access : std::uint8_t {
  look,    // asks whether it exists, or for its size or time
  list,    // reads a folder's names
  read,    // opens it for reading
  unread,  // ends without having read a byte of a file that it has opened for reading
  start,   // asks the kernel to run it
  load,    // runs it, or maps it as code
  reflect, // opens it for reading, and is the program that runs from it
  host,    // is a program from elsewhere, and maps a file of the own folder as code
  inherit, // is a program that starts with the variables of a variant
  forgo,   // is a program of the own folder, and starts without them
  append,  // opens it for adding to its end
  change,  // opens it for writing, and keeps its content
  share,   // maps it so that writes to memory change it, which need not change its times
  make,    // makes a folder, link or file that was not there
  replace, // empties or removes it, or gives its name to another file
};

inline bool is_writing(Access access) {
  return access >= Access::append;
}

struct FileEvent {
  Access access = Access::look;
  fs::path spelling;           // as the command named it, but absolute
  fs::path path;               // with its links resolved
  std::int64_t changed_at = 0; // before the call, as `change_time` gives it
  bool by_own_program = false; // the caller is a program in the tracer's own folder
};

// All that a command did with one file.
struct FileUse {
  std::vector<Access> accesses; // in their order; repeats may be left out
  std::set<fs::path> spellings;
  std::int64_t changed_at = 0; // before the first access
  bool is_read_by_own_program = false;
  bool is_loaded_by_own_program = false;

  bool existed() const { return changed_at != 0; }
  bool has(Access access) const;
  bool has_write() const;
  // Whether the command opened the content that it found, and not only what it put in its place.
  bool reads_earlier_content() const;
  // The same, unless it is known to have opened the file only to see whether it exists.
  bool takes_earlier_content() const { return reads_earlier_content() && !has(Access::unread); }
};

using FileUses = std::map<fs::path, FileUse>; // by the path with its links resolved

// Returns when the file or its attributes last changed, in nanoseconds since 1970, or 0 if there is
// no such file. Unlike the time of modification, programs cannot set this one.
std::int64_t change_time(const fs::path& path);

std::string to_log_entry(const FileEvent& event);
FileUses read_trace_log(std::string_view log);

// This file has the form of a log, and lists the files that the tracer is to hide.
inline fs::path hidden_files_beside(const fs::path& log) {
  return log.parent_path() / "hidden";
}

} // namespace flagcost
