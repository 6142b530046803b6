#include "audit/binary/debug/dwarf.hpp"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>

namespace flagcost::binary {
namespace {

bool is_by_gcc(std::string_view producer) {
  return producer.starts_with("GNU C");
}

// gcc gives its name, its version and then all options, those that its distribution adds too. clang
// gives them only with -grecord-command-line. Under link-time optimisation they are those of the
// link, and each function keeps its own.
std::optional<bool> names_strong_protector(std::string_view producer) {
  if (producer.starts_with("GNU GIMPLE")) {
    return std::nullopt;
  }
  const Strings words = split(producer, ' ');
  for (const std::string& word : std::views::reverse(words)) {
    if (word.starts_with("-fstack-protector") || word == "-fno-stack-protector") {
      return word == "-fstack-protector-strong" || word == "-fstack-protector-all";
    }
  }
  if (contains(words, "-fhardened")) {
    return true;
  }
  return is_by_gcc(producer) && contains(producer, " -") ? std::optional(false) : std::nullopt;
}

// dwz moves strings that several files share to a file of their own.
std::string_view producer_of(const llvm::DWARFDie& die, Dwarf& debug) {
  const auto value = die.find(llvm::dwarf::DW_AT_producer);
  if (!value || value->getForm() != llvm::dwarf::DW_FORM_GNU_strp_alt) {
    return llvm::dwarf::toStringRef(value);
  }
  const auto& shared = debug.sections[shared_debug_strings];
  std::uint64_t offset = value->getRawUValue();
  return shared ? llvm::DataExtractor(shared->getBuffer(), true, 0).getCStrRef(&offset) : "";
}

// glibc fortifies a call by an inline function, whose header is then among the unit's files.
std::optional<bool> names_fortify_header(const llvm::DWARFDie& die, Dwarf& debug) {
  static const Strings headers{"string_fortified.h", "strings_fortified.h",
                               "string3.h",          "stdio2.h",
                               "socket2.h",          "poll2.h",
                               "fcntl2.h",           "wchar2.h"};
  auto offset = llvm::dwarf::toSectionOffset(die.find(llvm::dwarf::DW_AT_stmt_list));
  llvm::DWARFDebugLine::Prologue prologue;
  if (!offset || !has_sound_header(debug.line_tables(), *offset) ||
      llvm::errorToBool(
          prologue.parse(debug.line_tables(), &*offset, llvm::consumeError, *debug.context))) {
    return std::nullopt;
  }
  bool is_complete = true;
  for (std::uint64_t index = 0; index <= prologue.FileNames.size(); ++index) {
    std::string name;
    if (!prologue.hasFileAtIndex(index)) {
      continue;
    }
    is_complete &= prologue.getFileNameByIndex(
        index, "", llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath, name);
    if (contains(headers, fs::path(name).filename().string()) || name.ends_with("bits/unistd.h") ||
        name.ends_with("bits/stdlib.h")) {
      return true;
    }
  }
  return is_complete ? std::optional(false) : std::nullopt;
}

Language language_of_unit(const llvm::DWARFDie& die) {
  const auto code = llvm::dwarf::toUnsigned(die.find(llvm::dwarf::DW_AT_language), 0);
  if (code == llvm::dwarf::DW_LANG_Mips_Assembler) { // assemblers give it for any architecture
    return Language::assembly;
  }
  return code == llvm::dwarf::DW_LANG_Rust ? Language::rust : Language::unknown;
}

void assign(Binary& binary, const llvm::DWARFAddressRange& range, const Unit& unit) {
  // The ranges of code that the linker discarded start at 0.
  for (auto function =
           std::ranges::lower_bound(binary.functions, range.LowPC, {}, &Function::address);
       binary.section_at(range.LowPC) && function != binary.functions.end() &&
       function->address < range.HighPC && !function->unit;
       ++function) {
    function->unit = &unit;
  }
}

void read_debug_units(Binary& binary, const Image& image) {
  Dwarf debug(image, Dwarf::Part::units);
  for (const auto& entry : debug.context->compile_units()) {
    const llvm::DWARFDie die = entry->getAddressByteSize() == sizeof(Address) &&
                                       !llvm::errorToBool(entry->tryExtractDIEsIfNeeded(true))
                                   ? entry->getUnitDIE()
                                   : llvm::DWARFDie();
    const auto ranges = die ? llvm::expectedToStdOptional(die.getAddressRanges()) : std::nullopt;
    if (!ranges || ranges->empty()) {
      continue;
    }
    const std::string_view producer = producer_of(die, debug);
    const Unit& unit = binary.units.emplace_back(
        Unit{names_strong_protector(producer),
             is_by_gcc(producer) ? names_fortify_header(die, debug) : std::nullopt,
             language_of_unit(die)});
    for (const auto& range : *ranges) {
      assign(binary, range, unit);
    }
  }
}

} // namespace

void find_units(Binary& binary) {
  for (std::size_t number = 0; number < binary.images.size(); ++number) {
    const Image& image = binary.images[number];
    if (image.debug_sections.contains("debug_info")) {
      read_debug_units(binary, image);
    }
    // These lines do not say which code they made, unless the image is a single object.
    const Strings lines = without(split(image.command_lines, '\0'), {""});
    for (const std::string& line : lines) {
      const Unit& unit = binary.units.emplace_back(Unit{names_strong_protector(line)});
      if (binary.is_linked() || lines.size() > 1) {
        binary.unplaced_units.push_back(&unit);
        continue;
      }
      for (const CodeSection& section : binary.sections) {
        if (section.image == number) {
          assign(binary, {section.address, section.end()}, unit);
        }
      }
    }
  }
}

} // namespace flagcost::binary
