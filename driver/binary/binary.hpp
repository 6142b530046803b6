#pragma once

// The content of an executable, shared library, object or archive, as plain values.

#include "support/enum_names.hpp"
#include "support/files.hpp"

#include <deque>
#include <map>
#include <memory>
#include <span>

namespace flagcost::binary {

struct Architecture;

using Address = std::uint64_t;

enum class BinaryKind : std::uint8_t { executable, shared_library, object, archive };

constexpr auto enum_names(BinaryKind /*type*/) {
  return std::array{"executable", "shared library", "object", "archive"};
}

// Who supplied a piece of code. The program's flags reach only the program's own code.
enum class Owner : std::uint8_t { program, plt, startup, runtime };

constexpr auto enum_names(Owner /*type*/) {
  return std::array{"program", "plt", "startup", "runtime"};
}

struct CodeSection {
  std::string_view name;
  Address address = 0;
  std::string_view bytes;
  std::size_t image = 0; // an index into Binary::images

  Address end() const { return address + bytes.size(); }
  bool is_plt() const { return name == ".plt" || name.starts_with(".plt.") || name == ".iplt"; }
};

// A symbol that points into code.
struct Symbol {
  std::string_view name;
  std::string_view file; // the source or object file of a local symbol, if it is recorded
  Address address = 0;
  std::uint64_t size = 0;
  bool local = false;
  bool weak = false;
  bool exported = false; // other files can take its address
};

// A stretch of code that one record of .eh_frame describes.
struct UnwindRecord {
  Address address = 0;
  std::uint64_t size = 0;
  std::uint64_t first_rule = 0; // the bytes of code before the record first changes the frame
  std::size_t common_entry = 0; // the offset in .eh_frame of the entry that it builds on
  bool has_personality = false;
};

// An address of code that is stored in data.
struct Pointer {
  Address place = 0;
  Address target = 0;
};

struct DebugSection {
  std::string_view bytes;
  bool compressed = false;
};

// One ELF image: the whole file, or a member of an archive.
struct Image {
  std::string member;         // its name in the archive
  std::uint32_t features = 0; // the bits of the note that Architecture::feature_property names
  bool executable_stack = true;
  std::map<std::string_view, DebugSection> debug_sections; // by name, without the leading dot
};

struct Function {
  Address address = 0;
  std::uint64_t size = 0;
  std::string_view name; // empty in a stripped file
  Owner owner = Owner::program;
  bool has_unwind_record = false;
  bool size_is_inferred = false; // no unwind record or symbol gives its size
  bool is_cold_part = false;     // it runs in the frame of the function that it was split from
  bool is_main = false;

  Address end() const { return address + size; }
};

// Objects and archives are linked in memory: their sections get addresses, their relocations are
// applied, and each undefined symbol gets an address of its own. So all kinds of file read alike.
struct Binary {
  BinaryKind kind = BinaryKind::executable;
  const Architecture* architecture = nullptr;
  std::vector<Image> images;
  std::vector<CodeSection> sections;           // sorted by address, and disjoint
  std::vector<Symbol> symbols;                 // sorted by address; the plainest alias comes first
  std::vector<UnwindRecord> unwind_records;    // in the order of .eh_frame
  std::vector<Pointer> pointers;               // in the order of the file
  std::map<Address, std::string_view> imports; // the names of GOT slots and undefined symbols
  std::vector<Address> initializers;
  std::vector<Address> finalizers;
  Address entry = 0;

  // Filled by find_functions. They are sorted and disjoint, and the bytes between them are padding.
  std::vector<Function> functions;

  // An executable's thread-local variables, with their offsets in a block of this size.
  std::map<std::string_view, std::uint64_t> thread_variables;
  std::uint64_t thread_block_size = 0;

  std::string soname;
  std::string interpreter;
  Strings needed;
  bool fixed_addresses = false; // code and data may hold addresses that no relocation marks
  bool stripped = true;
  bool relro = false;
  bool bind_now = false;
  bool has_clang_code = false;
  bool has_cxx_code = false;

  // All views above point into the file's content or into a relocated copy of a section.
  std::string_view content;
  std::shared_ptr<const void> mapping; // keeps the content in memory, if it was read from a file
  std::deque<std::string> relocated_sections;

  bool is_linked() const {
    return kind == BinaryKind::executable || kind == BinaryKind::shared_library;
  }
  bool is_static() const { return kind == BinaryKind::executable && interpreter.empty(); }

  // These give null, or something empty, where the address has no such thing.
  const CodeSection* section_at(Address address) const;
  const Function* function_at(Address address) const;
  Function* function_at(Address address);
  std::span<const Symbol> symbols_at(Address address) const;
  std::string_view import_at(Address address) const;
  // The bytes from the address to the end of its section.
  std::string_view code_at(Address address) const;
};

// Both throw Error with the file's name and what is wrong with it. The first maps the file, so only
// the pages that are read take memory. The result of the second points into `content`.
Binary read_binary(const fs::path& path);
Binary read_binary(std::string_view name, std::string_view content);

// Whether a file that starts like this claims to be ELF, an archive or bitcode. Eight bytes
// suffice.
bool has_binary_magic(std::string_view start);

// Divides the code into functions, and finds the owner of each.
void find_functions(Binary& binary);

// A C++ symbol as the source spells it. Any other name is returned as it is.
std::string demangled(std::string_view name);

// The names of a static archive's members, in their order. A thin archive gives the paths that it
// records. The list is empty for a file that is no archive, and ends where an archive is damaged.
Strings archive_members(const fs::path& path);

} // namespace flagcost::binary
