#include "audit/binary/debug/dwarf.hpp"

#include <llvm/Object/Decompressor.h>

namespace flagcost::binary {
namespace {

namespace dwarf = llvm::dwarf;
using Cursor = llvm::DataExtractor::Cursor;

// A section that cannot be decompressed, or that claims an implausible size, is taken as empty.
std::unique_ptr<llvm::MemoryBuffer> decompressed(const DebugSection& section) {
  if (!section.compressed) {
    return llvm::MemoryBuffer::getMemBuffer(section.bytes, "", false);
  }
  constexpr std::uint64_t best_plausible_ratio = 200;
  auto packed = llvm::expectedToStdOptional(
      llvm::object::Decompressor::create("", section.bytes, true, true));
  llvm::SmallString<0> bytes;
  const bool is_sound =
      packed && packed->getDecompressedSize() / best_plausible_ratio <= section.bytes.size() &&
      !llvm::errorToBool(packed->resizeAndDecompress(bytes));
  return llvm::MemoryBuffer::getMemBufferCopy(is_sound ? bytes.str() : "");
}

// Returns false if the field's form does not suit its content.
bool skip_field(const llvm::DataExtractor& header, Cursor& cursor, std::uint64_t content,
                std::uint64_t form, std::size_t offset_size) {
  const bool is_number = content == dwarf::DW_LNCT_directory_index ||
                         content == dwarf::DW_LNCT_timestamp || content == dwarf::DW_LNCT_size;
  switch (form) {
  case dwarf::DW_FORM_string:
    header.getCStrRef(cursor);
    return !is_number;
  case dwarf::DW_FORM_strp:
  case dwarf::DW_FORM_line_strp:
    header.skip(cursor, offset_size);
    return !is_number;
  case dwarf::DW_FORM_udata:
    header.getULEB128(cursor);
    return is_number;
  case dwarf::DW_FORM_data1:
  case dwarf::DW_FORM_data2:
    header.skip(cursor, form == dwarf::DW_FORM_data1 ? 1 : 2);
    return is_number;
  case dwarf::DW_FORM_data16:
    header.skip(cursor, 16);
    return content == dwarf::DW_LNCT_MD5;
  default:
    return false;
  }
}

// Skips DWARF 5's list of folders or of files: the fields of an entry, and then the entries.
bool skip_entry_list(const llvm::DataExtractor& header, Cursor& cursor, std::size_t offset_size) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> fields(header.getU8(cursor));
  for (auto& [content, form] : fields) {
    content = header.getULEB128(cursor);
    form = header.getULEB128(cursor);
  }
  bool is_sound = !fields.empty();
  for (std::uint64_t count = header.getULEB128(cursor); count > 0 && is_sound && cursor; --count) {
    is_sound = std::ranges::all_of(fields, [&](const auto& field) {
      return skip_field(header, cursor, field.first, field.second, offset_size);
    });
  }
  return is_sound;
}

bool is_needed(std::string_view name, Dwarf::Part part) {
  if (part == Dwarf::Part::line_tables) {
    return name.starts_with("debug_line") || name == "debug_str";
  }
  static const Strings for_units{"debug_abbrev", "debug_addr", "debug_info", "debug_ranges",
                                 "debug_rnglists"};
  return part == Dwarf::Part::all || contains(name, "debug_line") || contains(name, "debug_str") ||
         contains(for_units, name);
}

} // namespace

Dwarf::Dwarf(const Image& image, Part part) {
  for (const auto& [name, section] : image.debug_sections) {
    if (is_needed(name, part)) {
      sections[name] = decompressed(section);
    }
  }
  context = llvm::DWARFContext::create(sections, sizeof(Address), true, llvm::consumeError,
                                       llvm::consumeError);
}

llvm::DWARFDataExtractor Dwarf::line_tables() {
  const auto& section = sections["debug_line"];
  return {section ? section->getBuffer() : "", true, sizeof(Address)};
}

bool has_sound_header(const llvm::DWARFDataExtractor& section, std::uint64_t start) {
  Cursor cursor(start);
  const auto [length, format] = section.getInitialLength(cursor);
  bool is_sound = section.isValidOffsetForDataOfSize(cursor.tell(), length);
  const llvm::DWARFDataExtractor table(section, cursor.tell() + length);
  const std::uint16_t version = table.getU16(cursor);
  if (version == 5) {
    is_sound &= table.getU16(cursor) == sizeof(Address); // and the size of a segment is 0
    const std::uint8_t offset_size = dwarf::getDwarfOffsetByteSize(format);
    const std::uint64_t header_length = table.getUnsigned(cursor, offset_size);
    is_sound &= table.isValidOffsetForDataOfSize(cursor.tell(), header_length);
    const llvm::DWARFDataExtractor header(table, cursor.tell() + header_length);
    header.skip(cursor, 5); // the parameters of the line program
    header.skip(cursor, header.getU8(cursor) - 1U);
    is_sound &= skip_entry_list(header, cursor, offset_size); // the folders
    is_sound &= skip_entry_list(header, cursor, offset_size); // the files
  }
  return !llvm::errorToBool(cursor.takeError()) && is_sound && version >= 2 && version <= 5;
}

} // namespace flagcost::binary
