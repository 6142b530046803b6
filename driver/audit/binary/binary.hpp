#pragma once

// The content of an executable, shared library, object or archive, as plain values.

#include "base/model/finding.hpp"
#include "base/support/files.hpp"

#include <deque>
#include <map>
#include <memory>
#include <span>

namespace flagcost::binary {

struct Architecture;

using Address = std::uint64_t;

struct Range {
  Address start = 0;
  Address end = 0;

  bool holds(Address address) const { return address >= start && address < end; }
};

// Like find_by, for a list that is sorted by that member.
template <typename List, typename Member>
auto* find_sorted(const List& list, Address address, Member member) {
  const auto found = std::ranges::lower_bound(list, address, {}, member);
  return found != list.end() && (*found).*member == address ? &*found : nullptr;
}

enum class BinaryKind : std::uint8_t { executable, shared_library, object, archive };

constexpr auto enum_names(BinaryKind /*type*/) {
  return std::array{"executable", "shared library", "object", "archive"};
}

struct CodeSection {
  std::string_view name;
  Address address = 0;
  std::string_view bytes;
  std::size_t image = 0; // an index into Binary::images

  Address end() const { return address + bytes.size(); }
  bool is_plt() const { return name == ".plt" || name.starts_with(".plt.") || name == ".iplt"; }
};

// A section that is loaded and holds no code.
struct DataSection {
  std::string_view name;
  Address address = 0;
  std::uint64_t size = 0;
  std::string_view bytes; // none if it starts as zeros
  bool is_writable = false;

  Address end() const { return address + size; }
  bool is_got() const { return name == ".got" || name == ".got.plt"; }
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

// The name under which an image keeps the debug strings that it shares with other files.
constexpr std::string_view shared_debug_strings = "shared_debug_str";

// One ELF image: the whole file, or a member of an archive.
struct Image {
  std::string member;         // its name in the archive
  std::uint32_t features = 0; // the bits of the note that Architecture::feature_property names
  bool executable_stack = true;
  std::map<std::string_view, DebugSection> debug_sections; // by name, without the leading dot
  std::string_view command_lines; // what -frecord-gcc-switches wrote, each line ended by a NUL
};

// What a file records about the compilation of one source file.
struct Unit {
  // Each is empty if the record does not tell.
  std::optional<bool> has_strong_protector; // -fstack-protector-strong or -fstack-protector-all
  std::optional<bool> has_fortify_header;
  Language language = Language::unknown;
};

struct Function {
  Address address = 0;
  std::uint64_t size = 0;
  std::string_view name; // empty in a stripped file
  const Unit* unit = nullptr;
  Owner owner = Owner::program;
  Language language = Language::unknown;
  bool has_unwind_record = false;
  bool size_is_inferred = false; // no unwind record or symbol gives its size
  bool is_cold_part = false;     // it runs in the frame of the function that it was split from
  bool is_main = false;
  bool checks_overflow = false; // it is Rust, and can panic because its arithmetic overflows
  bool may_be_data = false;     // it has neither a name nor a record, and is not all instructions

  Address end() const { return address + size; }
  bool is_of_rust_library() const { return owner == Owner::runtime && language == Language::rust; }
};

// What a linked file tells the loader about the libraries that it needs.
struct Linking {
  std::string soname;
  std::string interpreter;
  Strings needed;
  Strings filtees;                // DT_FILTER: libraries whose symbols replace this one's
  Strings auxiliary_filtees;      // DT_AUXILIARY: the same, but they may be absent
  Strings auditors;               // DT_AUDIT and DT_DEPAUDIT: libraries that watch the loader
  Strings library_paths;          // the entries of RPATH and RUNPATH
  std::optional<Strings> runpath; // those of RUNPATH alone, which makes the loader ignore RPATH
};

// Objects and archives are linked in memory: their sections get addresses, their relocations are
// applied, and each undefined symbol gets an address of its own. So all kinds of file read alike.
struct Binary : Linking {
  BinaryKind kind = BinaryKind::executable;
  const Architecture* architecture = nullptr; // null if only its headers can be read
  std::string_view architecture_name;
  std::vector<Image> images;
  std::vector<CodeSection> sections;           // sorted by address, and disjoint
  std::vector<DataSection> data;               // sorted by address
  std::vector<Symbol> symbols;                 // sorted by address; the plainest alias comes first
  std::vector<UnwindRecord> unwind_records;    // in the order of .eh_frame
  std::vector<Pointer> pointers;               // in the order of the file
  std::map<Address, std::string_view> imports; // the names of GOT slots and undefined symbols
  std::vector<std::string_view> imports_in_data; // those whose address lies in a variable
  Address got = 0;                // where the offsets of x86's large code model count from
  std::string unread_relocations; // names some that are of an unknown form or type, if any are
  // Where mapping symbols say that data (true) or instructions (false) start in a code section.
  std::map<Address, bool> data_marks;
  std::map<Address, Address> variables_in_code; // the end of each, by its start
  std::vector<Pointer> data_pointers;           // to data, and sorted; only if it has Rust code
  std::vector<Range> go_code;                   // the functions in Go's own table; sorted
  std::vector<Address> initializers;
  std::vector<Address> finalizers;
  Address entry = 0;

  // Filled by find_functions. They are sorted and disjoint, and the bytes between them are padding.
  std::vector<Function> functions;
  // For each stretch of 2^stretch_bits bytes from the first function on, the first that reaches it.
  std::vector<std::uint32_t> function_by_stretch;
  unsigned stretch_bits = 0;
  std::vector<Address> labels; // the places inside functions that data points to; sorted

  // Filled by find_units.
  std::deque<Unit> units;
  std::vector<const Unit*> unplaced_units; // their records do not say which code they made

  // An executable's thread-local variables, with their offsets in a block of this size.
  std::map<std::string_view, std::uint64_t> thread_variables;
  std::uint64_t thread_block_size = 0;

  bool fixed_addresses = false; // code and data may hold addresses that no relocation marks
  bool has_names = false;       // it has a table of symbols, or its debug file has
  bool stripped = true;
  bool bind_now = false;
  bool refuses_dlopen = false;
  bool has_slots = false;          // for the addresses of imported or resolved functions
  bool has_writable_slots = false; // some of those are not made read-only
  bool has_writable_code = false;
  bool has_text_relocations = false;
  std::optional<Range> relro; // what is made read-only after relocation
  bool has_gcc_code = false;
  bool has_clang_code = false;
  bool has_cxx_code = false;
  bool has_rust_code = false;
  bool uses_musl = false;
  Language linked_by = Language::unknown; // Go or Rust, if the headers show their toolchain

  bool is_kernel = false;               // it is Linux, or one of its modules
  bool unwinds_by_table = false;        // it has ORC tables, which replace frame pointers
  std::vector<Address> patched_at_boot; // instructions that the kernel may replace; sorted

  std::string build_id; // in hexadecimal, or empty
  std::string_view debug_link;
  fs::path debug_file; // the separate one that was read, if any

  // All views above point into the file's content or into a relocated copy of a section.
  std::string_view content;
  std::string_view stored_content;                   // the same, unless the file is compressed
  std::vector<std::shared_ptr<const void>> mappings; // keep the files that were read in memory
  std::deque<std::string> relocated_sections;

  bool is_linked() const {
    return kind == BinaryKind::executable || kind == BinaryKind::shared_library;
  }
  bool is_static() const {
    return kind == BinaryKind::executable && interpreter.empty() && !is_kernel;
  }
  // Whether it is a shared library of the C library or of the compiler, such as libgcc_s.
  bool is_toolchain_runtime() const;
  bool has_only_gcc_code() const { return has_gcc_code && !has_clang_code; }
  bool stays_writable(Address address) const { return !relro || !relro->holds(address); }
  bool is_marked_as_data(Address address) const;
  bool has_data_marks_in(Range range) const;

  // These give null, or something empty, where the address has no such thing.
  const CodeSection* section_at(Address address) const;
  const DataSection* data_section_at(Address address) const;
  const Function* function_at(Address address) const;
  Function* function_at(Address address);
  std::span<const Symbol> symbols_at(Address address) const;
  std::string_view import_at(Address address) const;
  // The bytes from the address to the end of its section, or of its text.
  std::string_view code_at(Address address) const;
  std::string_view data_at(Address address) const;
  std::string_view text_at(Address address) const;
};

// A file under the path that users know it by. A member of a package is stored elsewhere.
struct NamedFile {
  std::string path;
  std::string stored;
};

// The last part of a path, which may lead into a container.
inline std::string file_name_of(std::string_view path) {
  return std::string(path.substr(path.find_last_of("/!") + 1));
}

// The headers say how a file is loaded. They can be read for every architecture, and in no time.
enum class Depth : std::uint8_t {
  headers,
  code,          // a file whose code cannot be decoded is refused
  code_if_known, // of such a file, only the headers are read
};

// These throw Error with the file's name and what is wrong with it. The first two map the file, so
// only the pages that are read take memory. The result of the third points into `content`.
Binary read_binary(const NamedFile& file, Depth depth = Depth::code);
inline Binary read_binary(const fs::path& path) {
  return read_binary(NamedFile{path, path});
}
Binary read_binary(std::string_view name, std::string_view content, Depth depth = Depth::code);

// Whether a file that starts like this claims to be ELF, an archive, bitcode, or a compressed
// kernel or module.
constexpr std::size_t magic_size = 0x250;
bool has_binary_magic(const fs::path& name, std::string_view start);

// Divides the code into functions, and finds the owner of each.
void find_functions(Binary& binary);
// Finds the language of each function whose name does not show it, and marks Rust's standard
// library as the runtime. It needs the functions and their units.
void find_languages(Binary& binary);
// Reads how each source file was compiled, and gives each function its unit. It needs
// Binary::functions. Damaged debug information gives no unit.
void find_units(Binary& binary);

Language language_of(std::string_view name);
// A symbol of C++ or Rust as the source spells it. Any other name is returned as it is.
std::string demangled(std::string_view name);

// The names of a static archive's members, in their order. A thin archive gives the paths that it
// records. The list is empty for a file that is no archive, and ends where an archive is damaged.
Strings archive_members(const fs::path& path);

} // namespace flagcost::binary
