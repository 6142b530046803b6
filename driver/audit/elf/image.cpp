#include "audit/elf/image.hpp"

#include "audit/elf/cursor.hpp"

namespace flagcost::audit {
namespace {

namespace elf = llvm::ELF;

Image::File open_image(std::string_view content) {
  if (content.starts_with("BC\xc0\xde")) {
    fail("holds LLVM bitcode and no machine code; audit the linked program");
  }
  if (!content.starts_with(elf::ElfMagic)) {
    fail("is not an ELF file or an archive");
  }
  if (content.size() < sizeof(elf::Elf64_Ehdr)) {
    fail("is truncated: it ends inside its ELF header");
  }
  if (content[elf::EI_CLASS] != elf::ELFCLASS64 || content[elf::EI_DATA] != elf::ELFDATA2LSB) {
    fail("is not a 64-bit little-endian file; only x86-64 can be audited");
  }
  Image::File file = checked(Image::File::create(content));
  const std::uint16_t machine = file.getHeader().e_machine;
  if (machine != elf::EM_X86_64) {
    fail("is for another architecture ({}); only x86-64 can be audited",
         elf::convertEMachineToArchName(machine).str());
  }
  return file;
}

void read_properties(std::string_view description, Unit& unit) {
  for (Cursor cursor(description, "a property note"); cursor.left() >= 8;) {
    const auto type = cursor.read<std::uint32_t>();
    const auto size = cursor.read<std::uint32_t>();
    Cursor value(cursor.take(llvm::alignTo(size, 8)), "a property note");
    if (type == elf::GNU_PROPERTY_X86_FEATURE_1_AND) {
      const auto features = value.read<std::uint32_t>();
      unit.marked_ibt = (features & elf::GNU_PROPERTY_X86_FEATURE_1_IBT) != 0;
      unit.marked_shadow_stack = (features & elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK) != 0;
    }
  }
}

void read_property_notes(std::string_view section, Unit& unit) {
  for (Cursor cursor(section, ".note.gnu.property"); cursor.left() >= 12;) {
    const auto name_size = cursor.read<std::uint32_t>();
    const auto size = cursor.read<std::uint32_t>();
    const auto type = cursor.read<std::uint32_t>();
    cursor.take(llvm::alignTo(name_size, 4));
    const std::string_view description = cursor.take(size);
    if (type == elf::NT_GNU_PROPERTY_TYPE_0) {
      read_properties(description, unit);
    }
  }
}

} // namespace

Image::Image(std::string_view content) : _file(open_image(content)) {
  _sections = checked(_file.sections());
  if (_sections.empty()) {
    fail("has no section headers, so its code cannot be told from its data");
  }
  _names = checked(_file.getSectionStringTable(_sections));
  std::uint64_t total = 0;
  for (const Section& section : _sections) {
    total += bytes(section).size();
    if (is_code(section) && section.sh_type == elf::SHT_NOBITS) {
      fail("holds debug information without the code; audit the program itself");
    }
  }
  if (total > content.size()) {
    fail("is corrupt: its sections overlap");
  }
}

const Image::Section& Image::section(std::size_t index) const {
  if (index >= _sections.size()) {
    fail("is corrupt: it refers to section {} of {}", index, _sections.size());
  }
  return _sections[index];
}

std::string_view Image::name(const Section& section) const {
  return checked(_file.getSectionName(section, _names));
}

std::string_view Image::bytes(const Section& section) const {
  if (section.sh_type == elf::SHT_NOBITS || section.sh_type == elf::SHT_NULL) {
    return {};
  }
  return llvm::toStringRef(checked(_file.getSectionContents(section)));
}

std::vector<Image::NamedSymbol> Image::symbols(unsigned type) const {
  const auto* table = llvm::find_if(_sections, [&](const Section& s) { return s.sh_type == type; });
  if (table == _sections.end()) {
    return {};
  }
  llvm::ArrayRef<File::Elf_Word> large_indexes;
  for (const Section& section : _sections) {
    if (section.sh_type == elf::SHT_SYMTAB_SHNDX && type == elf::SHT_SYMTAB) {
      large_indexes = checked(_file.getSHNDXTable(section, _sections));
    }
  }
  const llvm::StringRef names = checked(_file.getStringTableForSymtab(*table, _sections));
  const auto entries = checked(_file.symbols(table));
  std::vector<NamedSymbol> result;
  result.reserve(entries.size());
  std::string_view file;
  for (const ElfSymbol& entry : entries) {
    const std::string_view name = checked(entry.getName(names));
    file = entry.getType() == elf::STT_FILE ? name : file;
    result.push_back({.entry = &entry,
                      .name = name,
                      .file = entry.getBinding() == elf::STB_LOCAL ? file : std::string_view(),
                      .section = checked(_file.getSectionIndex(entry, entries, large_indexes))});
  }
  return result;
}

Unit& Image::describe(Binary& binary) const {
  Unit& unit = binary.units.emplace_back();
  for (const Section& section : _sections) {
    const std::string_view title = name(section);
    if (title == ".note.gnu.property") {
      read_property_notes(bytes(section), unit);
    } else if (title == ".note.GNU-stack") {
      unit.executable_stack = (section.sh_flags & elf::SHF_EXECINSTR) != 0;
    } else if (title == ".comment") {
      binary.has_clang_code |= contains(bytes(section), "clang version");
    } else if (is_line_section(title)) {
      unit.line_sections[title.substr(1)] = {bytes(section),
                                             (section.sh_flags & elf::SHF_COMPRESSED) != 0};
    }
  }
  return unit;
}

bool Image::is_code(const Section& section) {
  return (section.sh_flags & elf::SHF_EXECINSTR) != 0 && (section.sh_flags & elf::SHF_ALLOC) != 0 &&
         section.sh_size > 0;
}

bool Image::is_line_section(std::string_view name) {
  return name == ".debug_line" || name == ".debug_line_str" || name == ".debug_str";
}

void Image::add_symbol(Binary& binary, const NamedSymbol& symbol, Address address,
                       bool visible) const {
  binary.has_cxx_code |= symbol.name.starts_with("_Z");
  const unsigned type = symbol.entry->getType();
  const bool local = symbol.entry->getBinding() == elf::STB_LOCAL;
  const bool function = type == elf::STT_FUNC || type == elf::STT_GNU_IFUNC;
  // Assembly often leaves its entry points untyped; its local labels are not functions.
  if ((!function && (type != elf::STT_NOTYPE || local)) || symbol.name.empty() ||
      !is_code(section(symbol.section))) {
    return;
  }
  const unsigned visibility = symbol.entry->getVisibility();
  binary.symbols.push_back({.name = symbol.name,
                            .file = symbol.file,
                            .address = address,
                            .size = symbol.entry->st_size,
                            .local = local,
                            .weak = symbol.entry->getBinding() == elf::STB_WEAK,
                            .exported = visible && !local && visibility != elf::STV_HIDDEN &&
                                        visibility != elf::STV_INTERNAL});
}

} // namespace flagcost::audit
