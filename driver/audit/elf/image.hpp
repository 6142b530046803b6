#pragma once

#include "audit/elf/binary.hpp"
#include "support/error.hpp"

#include <llvm/Object/ELF.h>

namespace flagcost::audit {

template <typename Value>
Value checked(llvm::Expected<Value> value) {
  if (!value) {
    fail("is truncated or corrupt: {}", llvm::toString(value.takeError()));
  }
  return std::move(*value);
}

// One x86-64 ELF image whose headers have been checked, and what linked files and objects are read
// for alike.
class Image {
public:
  using File = llvm::object::ELF64LEFile;
  using Section = File::Elf_Shdr;
  using ElfSymbol = File::Elf_Sym;

  struct NamedSymbol {
    const ElfSymbol* entry = nullptr;
    std::string_view name;
    std::string_view file;
    std::size_t section = 0; // 0: undefined or absolute
  };

  // The content must be aligned to eight bytes. Throws Error.
  explicit Image(std::string_view content);

  const File& file() const { return _file; }
  llvm::ArrayRef<Section> sections() const { return _sections; }
  const Section& section(std::size_t index) const;
  std::string_view name(const Section& section) const;
  std::string_view bytes(const Section& section) const;
  // The table of this type, SHT_SYMTAB or SHT_DYNSYM; empty if there is none.
  std::vector<NamedSymbol> symbols(unsigned type) const;

  // Adds the image's unit, and records which compilers and languages it shows.
  Unit& describe(Binary& binary) const;

  static bool is_code(const Section& section);
  static bool is_line_section(std::string_view name);
  // Adds the symbol if it names code.
  void add_symbol(Binary& binary, const NamedSymbol& symbol, Address address, bool visible) const;

private:
  File _file;
  llvm::ArrayRef<Section> _sections;
  llvm::StringRef _names;
};

// Each adds its part to the binary. Objects are given with their member names.
void read_linked_file(const Image& image, Binary& binary);
void link_objects(const std::vector<std::pair<std::string, Image>>& objects, Binary& binary);

} // namespace flagcost::audit
