#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

#include <cstdint>
#include <memory>

namespace flagcost::binary {

// A program's functions and the branches that mitigations change, for looking up addresses.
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
    std::uint64_t address = 0;
    std::uint64_t end = 0;
    std::uint64_t target =
        0;                 // the callee, thunk or stub; 0 for a branch through a register or memory
    std::string_view name; // of the function behind a stub
    std::uint64_t run_up = 0; // from here on, the code can only lead to this branch

    bool is_indirect() const { return kind == Kind::indirect_call || kind == Kind::indirect_jump; }
  };

  struct Routine {
    std::string name; // demangled, and without the suffix of a clone or cold part
    std::uint64_t address = 0;
    bool is_thunk = false;
    bool is_plt = false;
    std::vector<Branch> branches; // by address
    // Its first few instructions, while they run once per call: the address of each, and how many
    // words lie on top of the return address there.
    std::vector<std::pair<std::uint64_t, std::size_t>> opening;
  };

  // Throws Error.
  explicit CodeMap(const fs::path& program);
  CodeMap(const CodeMap&) = delete;
  CodeMap& operator=(const CodeMap&) = delete;
  ~CodeMap();

  // Of a place in the file, if that is code.
  std::optional<std::uint64_t> address_of(std::uint64_t offset) const;
  // Decodes it on first use. Null between functions.
  const Routine* routine_at(std::uint64_t address) const;
  // The call that returns to this address, or null.
  const Branch* call_before(std::uint64_t address) const;

  // Those of the program's own code.
  std::vector<const Routine*> own_routines() const;
  // Of all symbols, aliases too but not clones and cold parts, in the form of Routine::name.
  Strings names() const;
  bool is_stripped() const;

private:
  struct Content;
  std::unique_ptr<Content> _content;
};

// A symbol in the form of Routine::name.
std::string plain_name(std::string_view symbol);

} // namespace flagcost::binary
