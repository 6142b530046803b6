#pragma once

#include "audit/inventory/bytes.hpp"

namespace flagcost::inventory {

// What a file is. The kinds after `code` are no members of an inventory themselves.
enum class Content : std::uint8_t {
  other,
  code,      // what the audit reads
  foreign,   // code that the audit does not read, or a container of that kind
  container, // an archive or compressed data; also an image or one of its layers
  carrier,   // a script or other data, with a container or code behind it
  package,
};

// How a container or package is read. The kinds from `gzip` on are compressions.
enum class Format : std::uint8_t {
  unknown,
  tar,
  cpio,
  rpm_payload, // the cpio without names that RPM 6 writes
  zip,
  seven_zip,
  iso,
  deb,
  rpm,
  gzip,
  bzip2,
  compress,
  lz4,
  old_lz4, // as in an initramfs
  lzip,
  lzma,
  xz,
  zstd,
};

constexpr bool is_compression(Format format) {
  return format >= Format::gzip;
}

struct Recognised {
  Content content = Content::other;
  Format format = Format::unknown;
  std::string_view description; // of a foreign file, such as "a Windows program"
  // Where the first container or code starts behind a carrier's own data, or behind an ELF file.
  std::optional<std::uint64_t> appended_at;
  bool is_stripped_code = false; // as in ElfOutline
};

// So many of a file's first bytes hold every signature, even those of file systems.
constexpr std::size_t head_size = 0x10100;

// Tells what bytes are from their head. The name counts only where that tells nothing: a file that
// is named like a container is then one of an unknown format.
Recognised recognise(std::string_view name, std::string_view head);

// The same for a whole file, which may also have something appended. Of its own data, a carrier
// needs only the first binary::magic_size bytes for this.
Recognised examine(std::string_view name, Bytes& file);

// Whether the name promises that decompressing the file gives a tar archive.
bool names_compressed_tar(std::string_view name);

// Whether a file at this place in a tree tells how an image is made up, where libraries lie, or
// which package has brought what.
bool is_metadata(std::string_view place);

} // namespace flagcost::inventory
