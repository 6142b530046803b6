#include "audit/binary/debug/line_table.hpp"

#include "audit/binary/debug/dwarf.hpp"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>

namespace flagcost::binary {
namespace {

constexpr auto recorded_path = llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath;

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

std::map<Address, SourceLine> find_source_lines(const Binary& binary,
                                                std::vector<Address> addresses) {
  std::ranges::sort(addresses);
  std::map<Address, SourceLine> lines;
  for (const Image& image : binary.images) {
    if (addresses.empty() || !image.debug_sections.contains("debug_line")) {
      continue;
    }
    Dwarf debug(image, Dwarf::Part::line_tables);
    llvm::DWARFDataExtractor section = debug.line_tables();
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

const SourceLocation& LineTable::find_with_line(Address address, Address function_start) {
  const auto lacks_line = [](const SourceLocation& location) {
    return !location.frames.empty() && location.frames.front().line == 0;
  };
  while (address > function_start && lacks_line(find(address))) {
    --address;
  }
  return find(address);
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
      context.getInliningInfoForAddress({address}, {recorded_path, llvm::DINameKind::LinkageName});
  for (std::uint32_t i = 0; i < frames.getNumberOfFrames(); ++i) {
    if (const llvm::DILineInfo& frame = frames.getFrame(i);
        frame.FileName != llvm::DILineInfo::BadString) {
      location.frames.push_back(
          {resolve(folder, frame.FileName), frame.Line, frame.Column,
           frame.FunctionName == llvm::DILineInfo::BadString ? "" : frame.FunctionName});
    }
  }
  return location;
}

} // namespace flagcost::binary
