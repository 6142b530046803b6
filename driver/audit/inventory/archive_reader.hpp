#pragma once

#include "audit/inventory/extents.hpp"

#include <exception>

struct archive;

namespace flagcost::inventory {

constexpr std::size_t longest_member_name = 4096;

// What an archive says about one of its members.
struct MemberHeader {
  std::string name;
  std::uint64_t size = 0; // 0 also if it is not recorded
  bool is_folder = false;
  std::optional<std::string> symbolic_link; // where it leads
  std::optional<std::string> hard_link;     // the first name of the same file
};

// One archive, read through libarchive. Compressed data reads as an archive with a single member.
// The methods throw Error with a text that continues the file's name.
class ArchiveReader {
public:
  // `bytes` must be a file if the format needs seeking.
  ArchiveReader(Format format, Bytes& bytes, std::uint64_t start);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;

  // Gives nothing at the end of the archive.
  std::optional<MemberHeader> next_member();
  // The next data of that member, as for Bytes::Fill.
  std::size_t read(std::span<char> buffer);

  // These three are valid once all has been read. A tar that was cut between members lacks its end
  // mark, which libarchive does not report.
  std::uint64_t end() const;
  bool lacks_end_mark() const;
  // A zip or a disc image can hold more than its directory lists. A program that reads a zip from
  // a pipe unpacks such members, and firmware boots such files of a disc.
  bool has_unlisted_code();

private:
  std::int64_t supply(const void** block) noexcept;
  std::int64_t seek(std::int64_t offset, int whence) noexcept;
  std::uint64_t position_read() const;
  void check(bool is_sound) const;

  Format _format;
  Bytes& _bytes;
  std::uint64_t _origin;
  std::uint64_t _data_end = UINT64_MAX;
  std::optional<std::uint64_t> _end; // if it is known before reading
  std::uint64_t _position;           // of the next block that libarchive gets
  std::uint64_t _start;
  Spans _listed; // what the directory of a zip or a disc image accounts for
  std::string _block;
  std::exception_ptr _failure; // of `_bytes`, since no exception may pass through libarchive
  std::unique_ptr<archive, int (*)(archive*)> _reader;
};

} // namespace flagcost::inventory
