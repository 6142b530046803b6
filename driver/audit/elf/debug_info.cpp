#include "audit/elf/debug_info.hpp"

#include "audit/elf/line_header.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugLine.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Object/Decompressor.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

namespace flagcost::audit {
namespace {

using LineTable = llvm::DWARFDebugLine::LineTable;

void ignore_error(llvm::Error error) {
  llvm::consumeError(std::move(error));
}

std::unique_ptr<llvm::MemoryBuffer> unpacked(const DebugSection& section) {
  if (!section.compressed) {
    return llvm::MemoryBuffer::getMemBuffer(section.bytes, "", false);
  }
  constexpr std::uint64_t best_plausible_ratio = 200;
  auto packed = llvm::object::Decompressor::create("", section.bytes, true, true);
  if (!packed) {
    ignore_error(packed.takeError());
  } else if (packed->getDecompressedSize() / best_plausible_ratio <= section.bytes.size()) {
    llvm::SmallString<0> bytes;
    if (!llvm::errorToBool(packed->resizeAndDecompress(bytes))) {
      return llvm::MemoryBuffer::getMemBufferCopy(bytes);
    }
  }
  return llvm::MemoryBuffer::getMemBuffer("");
}

std::string file_of(const LineTable& table, std::uint64_t index) {
  if (!table.Prologue.hasFileAtIndex(index)) {
    return {};
  }
  const auto& entry = table.Prologue.getFileNameEntry(index);
  std::string name = llvm::dwarf::toString(entry.Name, "");
  // Folder 0 is the one that the compiler ran in; only DWARF 5 lists it.
  const std::uint64_t folder = entry.DirIdx - (table.Prologue.getVersion() >= 5 ? 0 : 1);
  const auto& folders = table.Prologue.IncludeDirectories;
  if (entry.DirIdx == 0 || folder >= folders.size() || name.starts_with('/')) {
    return name;
  }
  return llvm::dwarf::toString(folders[folder], "") + ("/" + name);
}

void match_rows(const Binary& binary, const LineTable& table, const std::vector<Address>& wanted,
                std::map<Address, SourceLine>& lines) {
  for (const auto& sequence : table.Sequences) {
    // The lines of code that the linker discarded start at 0.
    if (!binary.section_at(sequence.LowPC)) {
      continue;
    }
    auto address = std::ranges::lower_bound(wanted, sequence.LowPC);
    for (std::size_t i = sequence.FirstRowIndex; i + 1 < sequence.LastRowIndex; ++i) {
      const auto& row = table.Rows[i];
      for (; address != wanted.end() && *address < table.Rows[i + 1].Address.Address; ++address) {
        if (row.Line != 0 && !lines.contains(*address)) {
          lines[*address] = {file_of(table, row.File), row.Line};
        }
      }
    }
  }
}

// Reads the line tables alone, one at a time, which is far less than all debug information.
void read_line_tables(const Binary& binary, const Unit& unit, const std::vector<Address>& wanted,
                      std::map<Address, SourceLine>& lines) {
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  for (const auto& [name, section] : unit.line_sections) {
    sections[name] = unpacked(section);
  }
  const auto context = llvm::DWARFContext::create(sections, 8, true, ignore_error, ignore_error);
  llvm::DWARFDataExtractor data(sections["debug_line"]->getBuffer(), true, 8);
  for (std::uint64_t start = 0; has_sound_line_header(data.getData().substr(start));) {
    LineTable table;
    std::uint64_t offset = start;
    if (llvm::errorToBool(table.parse(data, &offset, *context, nullptr, ignore_error))) {
      return;
    }
    match_rows(binary, table, wanted, lines);
    start += table.Prologue.TotalLength + table.Prologue.sizeofTotalLength();
  }
}

// Counts the S_, S1_, T_ and so on by which a mangled name repeats its earlier parts.
std::size_t back_references(std::string_view name) {
  std::size_t count = 0;
  bool open = false;
  for (const char letter : name) {
    count += open && letter == '_' ? 1 : 0;
    open = letter == 'S' || letter == 'T' ||
           (open && (llvm::isDigit(letter) || llvm::isUpper(letter)));
  }
  return count;
}

} // namespace

std::map<Address, SourceLine> find_source_lines(const Binary& binary,
                                                std::vector<Address> addresses) {
  std::ranges::sort(addresses);
  std::map<Address, SourceLine> lines;
  for (const Unit& unit : binary.units) {
    if (!addresses.empty() && unit.line_sections.contains("debug_line")) {
      read_line_tables(binary, unit, addresses, lines);
    }
  }
  return lines;
}

std::string demangled(std::string_view name) {
  // The demangler recurses, and its output can double with every two back references.
  constexpr std::size_t longest_name = 1000;
  constexpr std::size_t most_references = 24;
  if (!name.starts_with("_Z") || name.size() > longest_name ||
      back_references(name) > most_references) {
    return std::string(name);
  }
  std::string mangled(name);
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str())) {
    return mangled;
  }
  const std::unique_ptr<char, decltype(&std::free)> text(demangler.finishDemangle(nullptr, nullptr),
                                                         &std::free);
  return text ? text.get() : mangled;
}

} // namespace flagcost::audit
