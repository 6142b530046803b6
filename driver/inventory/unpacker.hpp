#pragma once

#include "inventory/file_tree.hpp"
#include "support/error.hpp"

#include <atomic>
#include <mutex>

struct archive;
struct archive_entry;

namespace flagcost::inventory {

// An input goes past a limit, or there is no room for it. That refuses all of the input.
class LimitExceeded : public Error {
public:
  using Error::Error;
};

// The folder for unpacked files, which is made when the first one needs it. The files get numbers
// for names, so no name in an archive decides where anything is written.
class Scratch {
public:
  Stored new_file();

private:
  std::once_flag _made;
  std::optional<TemporaryFolder> _folder;
  std::atomic<std::uint64_t> _files = 0;
};

// Reads one input's containers into trees, and counts all of them against the limits. Its methods
// throw Error with a text that continues the container's name.
class Unpacker {
public:
  Unpacker(Scratch& scratch, std::uint64_t packed_bytes);

  void unpack(const TreeEntry& container, FileTree& tree);
  // Lays a layer over those that the tree has, and applies its whiteouts.
  void apply_layer(const std::string& stored, unsigned layer, FileTree& tree);

private:
  // Where the members of an archive go.
  struct Target {
    FileTree& tree;
    std::string folder;
    unsigned layer = 0; // 0 outside an image
    bool is_decompressed = false;
    // In cpio, the data comes with the last of a file's names. These are the names that wait for
    // it.
    std::multimap<std::string, std::string> early_links;

    std::string place_for(const char* path) const;
  };

  void unpack_deb(const std::string& stored, FileTree& tree);
  void read_archive(const std::string& stored, Content content, Target target);
  void read_compressed_cpio(archive* reader, const Target& target);
  void read_member(archive* reader, archive_entry* header, Target& target);
  std::optional<TreeEntry> read_data(archive* reader, const std::string& place, bool is_counted);
  void count_bytes(std::uint64_t bytes);

  Scratch& _scratch;
  std::uint64_t _most_bytes;
  std::uint64_t _bytes = 0;
  std::uint64_t _members = 0;
};

} // namespace flagcost::inventory
