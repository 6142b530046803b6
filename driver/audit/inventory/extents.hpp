#pragma once

#include "audit/inventory/content.hpp"

#include <map>

// Where the formats end that are not read from front to back.
namespace flagcost::inventory {

// The part of a file that holds one archive.
struct Extent {
  std::uint64_t origin = 0;   // the archive's offsets count from here
  std::uint64_t data_end = 0; // a zip's comment is left out
  std::uint64_t end = 0;
  std::uint64_t directory = 0; // where a zip's list of members starts
};

// Parts of a file, as the end of each by its start.
using Spans = std::map<std::uint64_t, std::uint64_t>;

constexpr bool needs_seeking(Format format) {
  return format == Format::zip || format == Format::seven_zip || format == Format::iso;
}

// For an archive of such a format that starts at the offset. Throws Error if its end is missing.
Extent extent_of(Format format, Bytes& file, std::uint64_t start);

// The data of the members that a zip lists, and the fixed parts of its own headers.
Spans listed_spans(Bytes& file, const Extent& zip);

// Whether the directory of a zip lies where unzip would look for one.
bool ends_with_zip(Bytes& file);

struct ElfOutline {
  std::uint64_t end = 0; // the offset after all that the headers describe
  // It has code and no table of symbols, and so is no debug file for any other.
  bool is_stripped_code = false;
};

// It gives nothing unless the file is ELF.
std::optional<ElfOutline> outline_of_elf(Bytes& file);

} // namespace flagcost::inventory
