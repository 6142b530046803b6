#include "audit/inventory/extents.hpp"

#include "base/support/error.hpp"

#include <llvm/Object/ELFTypes.h>

#include <cstring>

namespace flagcost::inventory {
namespace {

constexpr std::size_t zip_record_size = 22;

std::uint64_t saturated_sum(std::uint64_t a, std::uint64_t b) {
  return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

// A zip ends with its directory, two more records if it is large, and the record at `place`, which
// gives the directory's size and offset.
std::optional<Extent> zip_ending_at(Bytes& file, std::uint64_t place) {
  constexpr std::size_t large_records_size = 56 + 20;
  const std::string record(file.at(place, zip_record_size));
  std::uint64_t size = little_endian(record, 12, 4);
  std::uint64_t offset = little_endian(record, 16, 4);
  std::uint64_t directory_end = place;
  if (place >= large_records_size) {
    const std::string_view large = file.at(place - large_records_size, large_records_size);
    if (large.starts_with("PK\6\6") && slice(large, 56).starts_with("PK\6\7")) {
      size = little_endian(large, 40, 8);
      offset = little_endian(large, 48, 8);
      directory_end -= large_records_size;
    }
  }
  if (record.size() < zip_record_size || saturated_sum(size, offset) > directory_end ||
      (size > 0 && file.at(directory_end - size, 4) != "PK\1\2")) {
    return std::nullopt;
  }
  const std::uint64_t data_end = place + zip_record_size;
  return Extent{directory_end - size - offset, data_end, data_end + little_endian(record, 20, 2),
                directory_end - size};
}

// The first zip that ends after `from`, and has its origin at or before `latest_origin`.
std::optional<Extent> find_zip(Bytes& file, std::uint64_t from, std::uint64_t latest_origin) {
  constexpr std::string_view magic = "PK\5\6";
  while (from < *file.file_size()) {
    const std::string_view block = file.at(from, Bytes::block_size + magic.size());
    const void* found = memmem(block.data(), block.size(), magic.data(), magic.size());
    if (!found) {
      from += Bytes::block_size;
      continue;
    }
    from += static_cast<std::uint64_t>(static_cast<const char*>(found) - block.data());
    if (const auto zip = zip_ending_at(file, from); zip && zip->origin <= latest_origin) {
      return zip;
    }
    ++from;
  }
  return std::nullopt;
}

template <typename Header>
Header header_at(Bytes& file, std::uint64_t offset) {
  Header header{};
  file.at(offset, sizeof header).copy(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

template <typename Format>
std::optional<ElfOutline> outline_of_image(Bytes& file) {
  using Section = typename Format::Shdr;
  using Segment = typename Format::Phdr;
  const auto elf = header_at<typename Format::Ehdr>(file, 0);
  // A count that does not fit into its field is the size of the first section.
  std::uint64_t sections = elf.e_shnum;
  if (sections == 0 && elf.e_shoff != 0) {
    sections = header_at<Section>(file, elf.e_shoff).sh_size;
  }
  if (sections > *file.file_size() / sizeof(Section)) {
    return std::nullopt;
  }
  std::uint64_t end =
      std::max<std::uint64_t>(sizeof elf, saturated_sum(elf.e_shoff, sections * sizeof(Section)));
  for (std::uint64_t i = 0; i < elf.e_phnum && end < *file.file_size(); ++i) {
    const auto segment = header_at<Segment>(file, elf.e_phoff + i * sizeof(Segment));
    end = std::max(end, saturated_sum(segment.p_offset, segment.p_filesz));
  }
  bool has_code = false;
  bool has_symbols = false;
  for (std::uint64_t i = 1; i < sections; ++i) {
    const auto section = header_at<Section>(file, elf.e_shoff + i * sizeof(Section));
    if (section.sh_type != llvm::ELF::SHT_NOBITS) {
      end = std::max(end, saturated_sum(section.sh_offset, section.sh_size));
      has_code |= (section.sh_flags & llvm::ELF::SHF_EXECINSTR) != 0;
    }
    has_symbols |= section.sh_type == llvm::ELF::SHT_SYMTAB;
  }
  return ElfOutline{end, has_code && !has_symbols};
}

} // namespace

Extent extent_of(Format format, Bytes& file, std::uint64_t start) {
  std::optional<Extent> extent;
  if (format == Format::zip) {
    // Behind a prefix, offsets count from the zip's start or from the file's. A zip that is stored
    // in this one has a later origin.
    extent = find_zip(file, start, start);
  } else {
    const std::string_view head = file.at(start, head_size);
    const std::uint64_t size = format == Format::iso
                                   ? little_endian(head, 0x8050, 4) * little_endian(head, 0x8080, 2)
                                   : saturated_sum(32, saturated_sum(little_endian(head, 12, 8),
                                                                     little_endian(head, 20, 8)));
    const std::uint64_t end = saturated_sum(start, size);
    extent = size > 0 ? std::optional(Extent{start, end, end}) : std::nullopt;
  }
  if (!extent || extent->end > *file.file_size()) {
    fail("is truncated or corrupt: the end of the archive is missing");
  }
  return *extent;
}

Spans listed_spans(Bytes& file, const Extent& zip) {
  constexpr std::size_t entry_size = 46;
  constexpr std::size_t header_size = 30;
  Spans spans{{zip.data_end - zip_record_size, zip.data_end}};
  for (std::uint64_t at = zip.directory; file.at(at, 4) == "PK\1\2";) {
    const std::string entry(file.at(at, entry_size));
    at += entry_size + little_endian(entry, 28, 2);
    std::string_view extra = file.at(at, little_endian(entry, 30, 2));
    at += extra.size() + little_endian(entry, 32, 2);
    // Numbers that do not fit their fields stand, in this order, in the extra field of type 1.
    while (!extra.empty() && little_endian(extra, 0, 2) != 1) {
      extra = slice(extra, 4 + little_endian(extra, 2, 2));
    }
    std::size_t large = 4;
    const auto number_at = [&](std::size_t field) {
      const std::uint64_t small = little_endian(entry, field, 4);
      return small < UINT32_MAX ? small : little_endian(extra, std::exchange(large, large + 8), 8);
    };
    number_at(24); // the unpacked size
    const std::uint64_t packed_size = number_at(20);
    const std::uint64_t start = std::min(saturated_sum(zip.origin, number_at(42)), zip.end);
    const std::string_view header = file.at(start, header_size);
    const std::uint64_t data =
        start + header_size + little_endian(header, 26, 2) + little_endian(header, 28, 2);
    spans[start] = start + header_size;
    if (packed_size > 0) { // otherwise the next header starts there
      spans[data] = saturated_sum(data, packed_size);
    }
  }
  return spans;
}

bool ends_with_zip(Bytes& file) {
  constexpr std::uint64_t longest_end = zip_record_size + UINT16_MAX;
  const std::uint64_t size = *file.file_size();
  return find_zip(file, size - std::min(size, longest_end), UINT64_MAX).has_value();
}

std::optional<ElfOutline> outline_of_elf(Bytes& file) {
  using namespace llvm::object;
  static const std::map<std::string_view, std::optional<ElfOutline> (*)(Bytes&)> formats{
      {"\177ELF\1\1", outline_of_image<ELF32LE>},
      {"\177ELF\1\2", outline_of_image<ELF32BE>},
      {"\177ELF\2\1", outline_of_image<ELF64LE>},
      {"\177ELF\2\2", outline_of_image<ELF64BE>}};
  const auto format = formats.find(file.at(0, 6));
  return format == formats.end() ? std::nullopt : format->second(file);
}

} // namespace flagcost::inventory
