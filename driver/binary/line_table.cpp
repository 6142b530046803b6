#include "binary/line_table.hpp"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/Decompressor.h>

namespace flagcost::binary {
namespace {

namespace dwarf = llvm::dwarf;
using Cursor = llvm::DataExtractor::Cursor;

constexpr auto recorded_path = llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath;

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

// Whether the line table at `start` can be given to LLVM, which trusts the counts and forms in its
// header, and crashes or loops on wrong ones.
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

void match_rows(const Binary& binary, const llvm::DWARFDebugLine::LineTable& table,
                const std::vector<Address>& wanted, std::map<Address, SourceLine>& lines) {
  for (const auto& sequence : table.Sequences) {
    // The lines of code that the linker discarded start at 0.
    if (!binary.section_at(sequence.LowPC)) {
      continue;
    }
    auto address = std::ranges::lower_bound(wanted, sequence.LowPC);
    for (std::size_t i = sequence.FirstRowIndex; i + 1 < sequence.LastRowIndex; ++i) {
      const auto& row = table.Rows[i];
      for (; address != wanted.end() && *address < table.Rows[i + 1].Address.Address; ++address) {
        if (std::string file; row.Line != 0 && !lines.contains(*address) &&
                              table.getFileNameByIndex(row.File, "", recorded_path, file)) {
          lines[*address] = {file, row.Line, row.Column};
        }
      }
    }
  }
}

} // namespace

// LLVM's reader over the debug sections of one image, or over only those that line tables need.
struct Dwarf {
  enum class Part : std::uint8_t { line_tables, all };

  Dwarf(const Image& image, Part part) {
    for (const auto& [name, section] : image.debug_sections) {
      if (part == Part::all || name.starts_with("debug_line") || name == "debug_str") {
        sections[name] = decompressed(section);
      }
    }
    context = llvm::DWARFContext::create(sections, sizeof(Address), true, llvm::consumeError,
                                         llvm::consumeError);
  }

  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  std::unique_ptr<llvm::DWARFContext> context;
};

std::map<Address, SourceLine> find_source_lines(const Binary& binary,
                                                std::vector<Address> addresses) {
  std::ranges::sort(addresses);
  std::map<Address, SourceLine> lines;
  for (const Image& image : binary.images) {
    if (addresses.empty() || !image.debug_sections.contains("debug_line")) {
      continue;
    }
    Dwarf debug(image, Dwarf::Part::line_tables);
    llvm::DWARFDataExtractor section(debug.sections["debug_line"]->getBuffer(), true,
                                     sizeof(Address));
    // Only one table at a time is held in memory.
    for (std::uint64_t start = 0; has_sound_header(section, start);) {
      llvm::DWARFDebugLine::LineTable table;
      if (std::uint64_t offset = start; llvm::errorToBool(
              table.parse(section, &offset, *debug.context, nullptr, llvm::consumeError))) {
        break;
      }
      match_rows(binary, table, addresses, lines);
      start += table.Prologue.TotalLength + table.Prologue.sizeofTotalLength();
    }
  }
  return lines;
}

LineTable::LineTable(const Binary& binary, std::vector<fs::path> roots)
    : _debug(std::make_shared<Dwarf>(binary.images.at(0), Dwarf::Part::all)),
      _roots(std::move(roots)) {}

// Finds a recorded file below one of the roots. "./a.c" may be relative to the folder that the
// compiler ran in, or be a whole path whose root was recorded as ".", so both are tried.
const fs::path& LineTable::resolve(const std::string& folder, const std::string& name) {
  const auto [entry, is_new] = _paths.try_emplace({folder, name}, name);
  for (std::size_t attempt = 0; is_new && attempt < 2 * _roots.size(); ++attempt) {
    const bool in_folder = (attempt % 2 == 0) != name.starts_with("./");
    std::error_code absent;
    const fs::path path =
        fs::canonical(_roots[attempt / 2] / (in_folder ? folder : "") / name, absent);
    if (!absent) {
      return entry->second = path;
    }
  }
  return entry->second;
}

const SourceLocation& LineTable::find(Address address) {
  const auto [entry, is_new] = _locations.try_emplace(address);
  SourceLocation& location = entry->second;
  llvm::DWARFContext& context = *_debug->context;
  llvm::DWARFCompileUnit* unit = is_new ? context.getCompileUnitForCodeAddress(address) : nullptr;
  if (!unit) {
    return location;
  }
  const std::string folder = llvm::StringRef(unit->getCompilationDir()).str();
  location.unit = resolve(folder, llvm::StringRef(unit->getUnitDIE().getShortName()).str());
  const llvm::DIInliningInfo frames =
      context.getInliningInfoForAddress({address}, {recorded_path, llvm::DINameKind::None});
  for (std::uint32_t i = 0; i < frames.getNumberOfFrames(); ++i) {
    if (const llvm::DILineInfo& frame = frames.getFrame(i);
        frame.FileName != llvm::DILineInfo::BadString) {
      location.frames.push_back({resolve(folder, frame.FileName), frame.Line, frame.Column});
    }
  }
  return location;
}

} // namespace flagcost::binary
