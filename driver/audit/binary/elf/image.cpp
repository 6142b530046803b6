#include "audit/binary/elf/image.hpp"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

namespace flagcost::binary {
namespace {

[[noreturn]] void refuse_machine(std::string_view problem) {
  const auto names = transformed(architectures, &Architecture::name);
  fail("{}; only {} can be audited", problem, fmt::join(names, " and "));
}

ElfImage::File open_image(std::string_view content) {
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
    refuse_machine("is not a 64-bit little-endian file");
  }
  return checked(ElfImage::File::create(content));
}

const Architecture* architecture_of(std::uint16_t machine) {
  const auto* found = find_by(architectures, machine, &Architecture::elf_machine);
  if (!found) {
    refuse_machine(fmt::format("is for another architecture ({})",
                               elf::convertEMachineToArchName(machine).str()));
  }
  return *found;
}

} // namespace

ElfImage::ElfImage(std::string_view content, std::string member)
    : _file(open_image(content)), _architecture(architecture_of(_file.getHeader().e_machine)),
      _member(std::move(member)) {
  _sections = checked(_file.sections());
  if (_sections.empty()) {
    fail("has no section headers, so its code cannot be told from its data");
  }
  _names = checked(_file.getSectionStringTable(_sections));
  std::uint64_t total = 0;
  for (const Section& section : _sections) {
    total += bytes(section).size();
  }
  if (total > content.size()) {
    fail("is corrupt: its sections overlap");
  }
}

const ElfImage::Section& ElfImage::section(std::size_t index) const {
  if (index >= _sections.size()) {
    fail("is corrupt: it refers to section {} of {}", index, _sections.size());
  }
  return _sections[index];
}

std::string_view ElfImage::name(const Section& section) const {
  return checked(_file.getSectionName(section, _names));
}

std::string_view ElfImage::bytes(const Section& section) const {
  if (section.sh_type == elf::SHT_NOBITS || section.sh_type == elf::SHT_NULL) {
    return {};
  }
  return llvm::toStringRef(checked(_file.getSectionContents(section)));
}

std::vector<ElfImage::NamedSymbol> ElfImage::symbols(unsigned type) const {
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
  for (const File::Elf_Sym& entry : entries) {
    const std::string_view name = checked(entry.getName(names));
    file = entry.getType() == elf::STT_FILE ? name : file;
    result.push_back({.entry = &entry,
                      .name = name,
                      .file = entry.getBinding() == elf::STB_LOCAL ? file : std::string_view(),
                      .section = checked(_file.getSectionIndex(entry, entries, large_indexes))});
  }
  return result;
}

Image& ElfImage::add_to(Binary& binary) const {
  if (!binary.images.empty() && binary.architecture != _architecture) {
    fail("has members for different architectures; audit them one by one");
  }
  binary.architecture = _architecture;
  binary.architecture_name = _architecture->name;
  Image& image = binary.images.emplace_back(Image{_member});
  for (const Section& section : _sections) {
    const std::string_view title = name(section);
    if (title == ".note.gnu.property" && section.sh_type == elf::SHT_NOTE) {
      read_features(section, image);
    } else if (title == ".note.GNU-stack") {
      image.executable_stack = (section.sh_flags & elf::SHF_EXECINSTR) != 0;
    }
  }
  image.debug_sections = debug_sections();
  image.command_lines = bytes_of(".GCC.command.line");
  add_compilers(binary);
  return image;
}

void ElfImage::add_compilers(Binary& binary) const {
  binary.has_gcc_code |= contains(bytes_of(".comment"), "GCC: ");
  binary.has_clang_code |= contains(bytes_of(".comment"), "clang version");
}

std::string_view ElfImage::bytes_of(std::string_view name) const {
  const auto* found = find_by(_sections, name, [&](const Section& one) { return this->name(one); });
  return found ? bytes(*found) : std::string_view();
}

std::map<std::string_view, DebugSection> ElfImage::debug_sections() const {
  std::map<std::string_view, DebugSection> found;
  for (const Section& section : _sections) {
    if (name(section).starts_with(".debug_")) {
      found[name(section).substr(1)] = {bytes(section),
                                        (section.sh_flags & elf::SHF_COMPRESSED) != 0};
    }
  }
  return found;
}

std::string ElfImage::build_id() const {
  std::string id;
  for (const Section& section : _sections) {
    if (section.sh_type != elf::SHT_NOTE) {
      continue;
    }
    llvm::Error damage = llvm::Error::success();
    for (const auto& note : _file.notes(section, damage)) {
      if (note.getType() == elf::NT_GNU_BUILD_ID && note.getName() == "GNU") {
        id = llvm::toHex(note.getDescAsStringRef(4), true);
      }
    }
    llvm::consumeError(std::move(damage)); // other tools' notes do not always keep to the format
  }
  return id;
}

bool ElfImage::lacks_its_code() const {
  return std::ranges::any_of(_sections, [](const Section& section) {
    return is_code(section) && section.sh_type == elf::SHT_NOBITS;
  });
}

// A note holds a list of properties: each a type, a size, and data that is padded to eight bytes.
void ElfImage::read_features(const Section& section, Image& image) const {
  llvm::Error damage = llvm::Error::success();
  for (const auto& note : _file.notes(section, damage)) {
    const auto words = entries_in<File::Elf_Word>(note.getDescAsStringRef(4));
    for (std::size_t i = 0; note.getType() == elf::NT_GNU_PROPERTY_TYPE_0 && i + 2 < words.size();
         i += 2 + llvm::alignTo(words[i + 1], 8) / 4) {
      if (words[i] == _architecture->feature_property) {
        image.features = words[i + 2];
      }
    }
  }
  check(std::move(damage));
}

bool ElfImage::is_code(const Section& section) {
  return (section.sh_flags & elf::SHF_EXECINSTR) != 0 && (section.sh_flags & elf::SHF_ALLOC) != 0 &&
         section.sh_size > 0;
}

void ElfImage::add_symbol(Binary& binary, const NamedSymbol& symbol, Address address,
                          bool visible) const {
  // A name of C may start with _Z too, but hardly with a capital or a digit after that.
  binary.has_cxx_code = binary.has_cxx_code ||
                        (language_of(symbol.name) == Language::cxx &&
                         (symbol.name.size() > 2 &&
                          (!llvm::isLower(symbol.name[2]) || symbol.name.starts_with("_Znw"))));
  if (symbol.section != 0 && symbol.name == "__stack_chk_guard") {
    binary.imports[address] = symbol.name;
  } else if (symbol.entry->getType() == elf::STT_OBJECT &&
             address + symbol.entry->st_size > address && is_code(section(symbol.section))) {
    binary.variables_in_code[address] = address + symbol.entry->st_size;
  } else if (symbol.name.starts_with("$d") || symbol.name.starts_with("$x")) {
    if (symbol.entry->getType() == elf::STT_NOTYPE && is_code(section(symbol.section))) {
      binary.data_marks[address] = symbol.name.starts_with("$d");
    }
  }
  const unsigned type = symbol.entry->getType();
  const bool local = symbol.entry->getBinding() == elf::STB_LOCAL;
  const bool function = type == elf::STT_FUNC || type == elf::STT_GNU_IFUNC;
  // Assembly often leaves its entry points untyped; its local labels are not functions. Nor
  // is the padding that the kernel names __pfx_.
  if ((!function && (type != elf::STT_NOTYPE || local)) || symbol.name.empty() ||
      symbol.name.starts_with("__pfx_") || !is_code(section(symbol.section))) {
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

} // namespace flagcost::binary
