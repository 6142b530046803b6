#pragma once

#include "audit/binary/architecture.hpp"

#include <llvm/Object/ELF.h>
#include <llvm/Support/MemoryBuffer.h>

#include <functional>

// The parts of the ELF reader. They throw Error with a text that continues the file's name, such as
// "is not an ELF file".
namespace flagcost::binary {

namespace elf = llvm::ELF;

inline void check(llvm::Error error) {
  if (error) {
    fail("is truncated or corrupt: {}", llvm::toString(std::move(error)));
  }
}

template <typename Value>
Value checked(llvm::Expected<Value> value) {
  check(value.takeError());
  return std::move(*value);
}

// Views bytes as whole entries of one of LLVM's file types, which need no alignment.
template <typename Entry>
llvm::ArrayRef<Entry> entries_in(std::string_view bytes) {
  static_assert(alignof(Entry) == 1);
  return {reinterpret_cast<const Entry*>(bytes.data()), bytes.size() / sizeof(Entry)};
}

// One ELF image whose headers have been checked. It reads what linked files and objects share.
class ElfImage {
public:
  using File = llvm::object::ELF64LEFile;
  using Section = File::Elf_Shdr;

  struct NamedSymbol {
    const File::Elf_Sym* entry = nullptr;
    std::string_view name;
    std::string_view file;
    std::size_t section = 0; // 0 if the symbol is undefined or absolute
  };

  explicit ElfImage(std::string_view content, std::string member = {});

  const File& file() const { return _file; }
  llvm::ArrayRef<Section> sections() const { return _sections; }
  const Section& section(std::size_t index) const;
  std::string_view name(const Section& section) const;
  std::string_view bytes(const Section& section) const;
  // The symbols in the table of this type, SHT_SYMTAB or SHT_DYNSYM, if there is one.
  std::vector<NamedSymbol> symbols(unsigned type) const;
  static bool is_code(const Section& section);
  // The bytes of the section with this name. They are empty if there is none.
  std::string_view bytes_of(std::string_view name) const;
  std::map<std::string_view, DebugSection> debug_sections() const;
  std::string build_id() const;
  // Whether it is a separate debug file.
  bool lacks_its_code() const;

  // Adds an entry to Binary::images, and records the image's architecture and compiler.
  Image& add_to(Binary& binary) const;
  void add_compilers(Binary& binary) const;
  // Adds the symbol if it names code. Only a `visible` one can count as exported.
  void add_symbol(Binary& binary, const NamedSymbol& symbol, Address address, bool visible) const;

private:
  void read_features(const Section& section, Image& image) const;

  File _file;
  const Architecture* _architecture;
  std::string _member;
  llvm::ArrayRef<Section> _sections;
  llvm::StringRef _names;
};

// Maps a regular file into memory. Throws Error with the file's name.
std::shared_ptr<llvm::MemoryBuffer> map_file(const NamedFile& file);

// Whether this is ELF for an architecture whose code cannot be decoded.
bool is_foreign_image(std::string_view content);

// Each of these adds what it reads to the binary.
// This reads how an image of any class and byte order is loaded, into the binary's last image.
void read_headers(std::string_view content, Binary& binary);
// `debug` is the image itself, or its debug file.
void read_linked_file(const ElfImage& image, const ElfImage& debug, Binary& binary);
void link_objects(const std::vector<ElfImage>& objects, Binary& binary);
void read_unwind_records(std::string_view eh_frame, Address address, Binary& binary);
void read_kernel_tables(Binary& binary);
void read_go_functions(Binary& binary);
// Reads the binary again, with this debug file. Returns false if that has nothing to add.
bool read_debug_file(const ElfImage& debug, Binary& binary);

// Whether the section lists places in the code for tracing or patching. No branch goes through it.
bool lists_places_in_code(std::string_view section);

bool is_compressed_kernel_code(const fs::path& name, std::string_view start);
std::string decompressed_kernel_code(std::string_view content);

// Calls `read` with the content and the name of each member, and adds that name to its errors.
void for_each_member(std::string_view content,
                     const std::function<void(std::string_view, const std::string&)>& read);

} // namespace flagcost::binary
