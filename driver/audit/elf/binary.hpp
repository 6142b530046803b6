#pragma once

#include "support/text.hpp"

#include <cstdint>
#include <deque>
#include <map>

namespace flagcost::audit {

using Address = std::uint64_t;

enum class FileKind : std::uint8_t { executable, shared_library, object, archive };

struct CodeSection {
  std::string_view name;
  Address address = 0;
  std::string_view bytes;
  std::size_t unit = 0;

  Address end() const { return address + bytes.size(); }
};

// A symbol that points into code.
struct Symbol {
  std::string_view name;
  std::string_view file; // for a local symbol: its source or object file, if recorded
  Address address = 0;
  std::uint64_t size = 0;
  bool local = false;
  bool weak = false;
  bool exported = false; // other files can take its address
};

// A stretch of code that one .eh_frame record describes.
struct Frame {
  Address address = 0;
  std::uint64_t size = 0;
  std::uint64_t first_rule = 0; // bytes of code before the record first changes the frame
  std::size_t common_entry = 0; // its offset in .eh_frame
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
struct Unit {
  std::string member;
  bool marked_ibt = false;
  bool marked_shadow_stack = false;
  bool executable_stack = true;
  std::map<std::string_view, DebugSection> line_sections; // by name, without the dot
};

// What the audit needs from a file, as plain values. Objects and archives are linked in memory:
// their sections get addresses, their relocations are applied, and each undefined symbol gets an
// address of its own. The views point into the file's content or into `storage`.
struct Binary {
  FileKind kind = FileKind::executable;
  std::vector<Unit> units;
  std::vector<CodeSection> sections;            // by address, disjoint
  std::vector<Symbol> symbols;                  // by address; of aliases, the plainest first
  std::vector<Frame> frames;                    // in the order of .eh_frame
  std::vector<Pointer> pointers;                // by place
  std::map<Address, std::string_view> imports;  // GOT slots and undefined symbols
  std::map<std::string_view, std::int64_t> tls; // an executable's offsets from the thread pointer
  std::vector<Address> initializers;
  std::vector<Address> finalizers;
  Address entry = 0;

  std::string soname;
  std::string interpreter;
  Strings needed;
  bool fixed_addresses = false; // code and data may hold addresses that no relocation marks
  bool stripped = true;
  bool relro = false;
  bool bind_now = false;
  bool has_clang_code = false;
  bool has_cxx_code = false;

  std::deque<std::string> storage;

  bool is_linked() const {
    return kind == FileKind::executable || kind == FileKind::shared_library;
  }
  bool is_static() const { return kind == FileKind::executable && interpreter.empty(); }

  const CodeSection* section_at(Address address) const;
  // From this address to the end of its section; empty if it is not code.
  std::string_view code_at(Address address) const;
  const Symbol* symbol_at(Address address) const;
  std::string_view import_at(Address address) const;
};

} // namespace flagcost::audit
