#pragma once

#include "audit/binary/binary.hpp"

namespace flagcost::binary {

// Looks up addresses among a program's functions and the branches that mitigations change.
class CodeMap {
public:
  struct Branch {
    enum class Kind : std::uint8_t {
      indirect_call,
      indirect_jump,
      thunk_return,
      plt_call,
      direct_call
    };
    Kind kind = Kind::direct_call;
    Address address = 0;
    Address end = 0;
    Address target = 0;    // the callee, thunk or stub; 0 for a branch through a register or memory
    std::string_view name; // the function that it leads to, also by way of a stub
    Address block_start = 0; // the start of the straight code that can only lead to this branch
    bool is_jump = false;    // it leaves no return address

    bool is_indirect() const { return kind == Kind::indirect_call || kind == Kind::indirect_jump; }
  };

  // A conditional jump that has a trap, or a call that reports a failed check, on one of its sides.
  struct Guard {
    Address address = 0;
    std::string_view handler;  // is empty for a trap
    std::optional<int> number; // that clang's trap gives its check
    bool tests_overflow = false;
  };

  // A function with its branches.
  struct Routine {
    std::string name; // demangled, and without the suffix of a clone or cold part
    Address address = 0;
    bool is_thunk = false;
    bool is_plt = false;
    bool probes_stack = false;
    bool is_rust = false;
    bool is_of_rust_library = false;
    std::vector<Branch> branches; // sorted by address
    // Its first few instructions, as long as they run once per call. Each has its address, and the
    // number of words that lie on top of the return address there.
    std::vector<std::pair<Address, std::size_t>> prologue;
    // The first few instructions of each block that only an indirect jump can lead to, such as a
    // case of an interpreter. Each has the number of instructions before it in its block.
    std::map<Address, std::size_t> landings;
    std::vector<Guard> guards;
    std::vector<Address> packed_arithmetic; // sorted
  };

  // Throws Error.
  explicit CodeMap(const fs::path& program);
  CodeMap(const CodeMap&) = delete; // the reader refers to the binary
  CodeMap& operator=(const CodeMap&) = delete;

  // The address of an offset in the file, if there is code at that offset.
  std::optional<Address> address_of(std::uint64_t offset) const;
  // The function that holds the address, which is decoded on first use, or null.
  const Routine* routine_at(Address address) const;
  // The call that returns to this address, or null.
  const Branch* call_before(Address address) const;

  // The functions of the program's own code, without thunks.
  std::vector<const Routine*> own_routines() const;
  // The plain names of all symbols. Aliases are included, but clones and cold parts are not.
  Strings names() const;
  const Binary& binary() const { return _binary; }

private:
  std::string _name;
  Binary _binary;
  std::shared_ptr<class CodeReader> _reader;
  mutable std::map<Address, Routine> _routines;
};

// The symbol demangled, and without the suffix of a clone or cold part.
std::string plain_name(std::string_view symbol);

} // namespace flagcost::binary
