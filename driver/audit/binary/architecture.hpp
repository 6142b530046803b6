#pragma once

#include "audit/binary/body.hpp"
#include "audit/binary/code_map.hpp"

// The seam between the code that knows an instruction set, below arch/, and everything else.
namespace flagcost::binary {

// The start-up code of the C library and of gcc. What is not recognised stays empty.
struct StartupCode {
  Range entry;            // _start
  Range constructors;     // from deregister_tm_clones to frame_dummy
  Address main = 0;       // the function that _start passes to libc
  Address libc_start = 0; // __libc_start_main, if it is in this file
};

// An address that an instruction names.
struct AddressUse {
  // A constant counts only in a file with fixed addresses, and may still be a mere number.
  enum class Kind : std::uint8_t { branch, relative, constant };
  Address address = 0;
  Kind kind = Kind::branch;
};

// Answers questions about the instructions of one binary. Each thread needs its own.
class CodeReader {
public:
  virtual ~CodeReader() = default;

  // The size of the first instruction of these bytes if it is padding, and otherwise 0.
  virtual std::size_t padding_size(std::string_view bytes, Address address) = 0;
  // The size of the function that these bytes start with, judged by its branches alone.
  virtual std::size_t function_size(std::string_view bytes, Address address) = 0;
  // Whether these bytes hold a branch or a return.
  virtual bool has_transfer(std::string_view bytes, Address address) = 0;

  // These serve to tell who owns which code, also in a stripped file.
  virtual StartupCode find_startup_code() = 0;
  virtual std::vector<AddressUse> addresses_used_by(const Function& function) = 0;
  virtual bool only_returns(const Function& function) = 0;
  // Whether it is one of the few helpers that libc and libgcc put even into a dynamic program.
  virtual bool is_runtime_helper(const Function& function) = 0;

  // These need Binary::functions to be complete. A body is valid until the reader's next use.
  virtual const Body& read(const Function& function) = 0;
  // The name of the import, stub or function of the runtime that has this address, if any.
  virtual std::string_view library_function_at(Address address) = 0;
  // Follows values through the function that was read last, up to `end`. Body::flow calls it.
  virtual Flow follow_values(Address end) = 0;
  // Whether a condition in the function that was read last leads straight to a trap.
  virtual bool has_guarded_trap() = 0;
  // Fills all but the routine's name, address and `is_plt`. Only `explain` needs it, so only an
  // architecture on which flagcost measures does.
  virtual void describe(const Function& /*function*/, CodeMap::Routine& /*routine*/) {}
};

// Every program gets its own copy of atexit, at_quick_exit and pthread_atfork. Each only adds
// __dso_handle to its arguments, and jumps to one of these.
inline bool names_handler_registry(std::string_view name) {
  return name == "__cxa_atexit" || name == "__cxa_at_quick_exit" || name == "__register_atfork";
}

enum class RelocationKind : std::uint8_t {
  unknown,
  other,      // the loader applies it, but it makes no address of code
  pointer,    // a symbol's whole address
  relative,   // the addend is an address in this file
  resolver,   // the addend is the address of a function that picks an implementation
  import_slot // a slot of the GOT, for a symbol's address or thread-local offset
};

// A protection that the loader switches on only for files that are marked for it.
struct Feature {
  std::string_view name;
  std::uint32_t bit = 0;
  bool is_per_process = true; // one file without the mark switches it off for all
};

struct Architecture {
  std::string_view name;
  std::uint16_t elf_machine = 0;
  // The type of the GNU property whose bits say which protections an image is built for.
  std::uint32_t feature_property = 0;
  std::span<const Feature> features;
  std::string_view multiarch; // the folder below /usr/lib that holds its libraries on Debian

  RelocationKind (*relocation_kind)(std::uint32_t type) = nullptr;
  // Applies an object's relocation to the bytes from `place` on, and returns false if they are too
  // few. `value` is the symbol's address plus the addend. A symbol stands in for its own GOT slot.
  bool (*relocate)(std::uint32_t type, Address place, Address value,
                   std::span<char> bytes) = nullptr;
  std::unique_ptr<CodeReader> (*make_reader)(const Binary& binary) = nullptr;
};

// Each architecture is defined in its folder below arch/.
namespace x86 {
extern const Architecture architecture;
}
namespace aarch64 {
extern const Architecture architecture;
}
// The first is the one on which flagcost measures.
inline constexpr std::array architectures{&x86::architecture, &aarch64::architecture};

} // namespace flagcost::binary
