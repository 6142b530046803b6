#pragma once

#include "audit/inventory/images.hpp"
#include "audit/inventory/rpm.hpp"
#include "audit/inventory/scratch.hpp"

namespace flagcost::inventory {

// Throws LimitExceeded if a container that lies in so many others may not be opened.
void check_nesting(unsigned depth);

// Reads one input's containers into trees, and counts all of them against the limits. Its methods
// throw Error with a text that continues the container's name.
//
// A container is read as a row of *parts*, each an archive or compressed data, with any zeros
// between them. Bytes that start no part become a member, so none is passed over.
class Unpacker {
public:
  Unpacker(Scratch& scratch, std::uint64_t packed_bytes);

  void unpack(const TreeEntry& container, FileTree& tree);
  // Lays a layer over those that the tree has, and applies its whiteouts.
  void apply_layer(const Layer& layer, unsigned number, FileTree& tree);

private:
  // Where the members of a container go, and what is known about it.
  struct Target {
    FileTree& tree;
    std::string folder;
    bool must_be_archive = false; // and not just any compressed file
    bool is_carried = false;      // so data that is no part belongs to the carrier
    unsigned layer = 0;           // 0 outside an image
    const Layer* layer_file = nullptr;
    const RpmHeader* rpm = nullptr;
    bool is_at_start = true;   // no archive or file has been read yet
    unsigned compressions = 0; // around the bytes that are being read
    // In cpio, the data comes with the last of a file's names. These are the names that wait for
    // it.
    std::multimap<std::string, std::string> early_links;

    std::string place_for(const std::string& path) const;
  };
  // Where a part has ended. It is empty if nothing can follow.
  using End = std::optional<std::uint64_t>;

  void unpack_deb(Bytes& package, FileTree& tree);
  void read_parts(Bytes& bytes, End previous, Target& target);
  End read_part(Bytes& bytes, std::uint64_t start, Target& target);
  End read_compressed(Format format, Bytes& bytes, std::uint64_t start, Target& target);
  End read_archive(Format format, Bytes& bytes, std::uint64_t start, Target& target);
  void read_rest(Bytes& bytes, std::uint64_t start, Target& target);
  void read_member(const MemberHeader& header, const Bytes::Fill& data, Target& target);
  std::optional<TreeEntry> read_file(Bytes& data, const std::string& place);
  static void count_one(std::uint64_t& count);
  void count_bytes(std::uint64_t& total, std::uint64_t more) const;

  Scratch& _scratch;
  std::uint64_t _most_bytes; // for each of the next two
  std::uint64_t _member_bytes = 0;
  std::uint64_t _decompressed_bytes = 0;
  std::uint64_t _members = 0;
  std::uint64_t _parts = 0; // they have the same limit as members
};

} // namespace flagcost::inventory
