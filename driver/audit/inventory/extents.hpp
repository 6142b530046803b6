#pragma once

#include "audit/inventory/content.hpp"

// Where the formats end that are not read from front to back.
namespace flagcost::inventory {

// The part of a file that holds one archive.
struct Extent {
  std::uint64_t origin = 0;   // the archive's offsets count from here
  std::uint64_t data_end = 0; // a zip's comment is left out
  std::uint64_t end = 0;
};

constexpr bool needs_seeking(Format format) {
  return format == Format::zip || format == Format::seven_zip || format == Format::iso;
}

// For an archive of such a format that starts at the offset. Throws Error if its end is missing.
Extent extent_of(Format format, Bytes& file, std::uint64_t start);

// Whether the directory of a zip lies where unzip would look for one.
bool ends_with_zip(Bytes& file);

// The offset after all that the headers describe. It gives nothing unless the file is ELF of the
// class that the audit reads.
std::optional<std::uint64_t> end_of_elf(Bytes& file);

} // namespace flagcost::inventory
