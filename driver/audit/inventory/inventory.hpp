#pragma once

#include "audit/binary/debug/debug_files.hpp"
#include "audit/inventory/unpacker.hpp"

// Turns what users name, such as folders, packages and images, into the files of code in them.
namespace flagcost::inventory {

// A file to audit. The path of one in a container is like outer.deb!usr/bin/app.
struct Member : binary::NamedFile {
  std::string name; // its path without the input that it came from, such as usr/bin/app
  std::shared_ptr<const FileTree> tree; // the folder or container that has it, if any
  std::string place;                    // where that tree has it
  bool is_packed = false;
  bool is_stripped_code = false; // so it need not be opened to see whether it is a debug file
  std::string package;           // that has brought it, if that is known
};

// The member for a place in a tree, without its `stored` file.
inline Member member_at(const std::shared_ptr<const FileTree>& tree, const std::string& place) {
  return {{tree->path_of(place)}, tree->name_of(place), tree, place, !tree->is_folder};
}

// What looked like code, or may hold some, and has no verdict.
struct Unaudited {
  enum class Kind : std::uint8_t {
    error,      // the command fails for it
    skipped,    // a gate fails for it
    debug_file, // it has no code to audit
  };

  std::string path;
  std::string name;
  std::string reason; // that of an error names the file
  Kind kind = Kind::skipped;
};

// Says why a file could not be audited. That is an error for one that lies on the disk as it is.
Unaudited refusal_of(const Member& member, const Error& error);

// A container or a folder that the user has named, or one image in it.
struct Input {
  std::string path;
  std::string tag;    // of an image
  std::string digest; // of an image
  std::string sha256; // of the file, if a report needs it
};

class Inventory {
public:
  // Unpacks the containers. Debug files are also taken from the `debug_paths`, and from the debug
  // package beside a named package.
  explicit Inventory(const Strings& paths, const Strings& debug_paths = {});

private:
  void add_debug_files(const Strings& paths);

  Scratch _scratch;                   // it comes first, so that it is removed last
  std::vector<Member> _debug_members; // they keep unpacked debug files on the disk

public:
  std::vector<Member> members; // in the order of the paths, and sorted within each
  std::vector<Unaudited> unaudited;
  std::vector<Input> inputs;
  binary::DebugFiles debug_files;
};

} // namespace flagcost::inventory
