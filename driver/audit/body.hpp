#pragma once

#include "audit/functions.hpp"
#include "audit/x86/stack_use.hpp"
#include "audit/x86/thunks.hpp"

#include <unordered_map>

namespace flagcost::audit {

// How an indirect branch or a return gets to its target.
enum class Route : std::uint8_t {
  plain,     // ret, or a branch through a register
  memory,    // a branch through memory
  popped,    // a return as pop, lfence, jmp
  retpoline, // for a return: a return thunk
  lfence_thunk,
  bare_thunk,     // a thunk that only jumps
  disguised,      // a ret to a computed address, with no trap for speculation
  imported_thunk, // a thunk behind the PLT
  unseen_thunk    // a thunk that an object leaves undefined
};

struct Transfer {
  std::size_t index = 0;
  Route route = Route::plain;
  bool in_thunk = false; // the thunk's own last instruction

  // The processor sees an indirect branch or a return here, and not a direct branch to a thunk.
  bool is_instruction() const { return route <= Route::popped; }
};

// A use of a named function or an imported variable.
struct Reference {
  std::size_t index = 0;
  std::string_view name;
};

// One decoded function, with what several mitigations want to know about it.
struct Body {
  const Binary* binary = nullptr;
  const Function* function = nullptr;
  std::vector<Instruction> code;
  std::vector<Transfer> branches; // the indirect ones
  std::vector<Transfer> returns;
  std::vector<Reference> references; // by index
  std::vector<Address> plt_stubs;    // that it calls
  StackUse stack;
  std::uint64_t loads = 0; // that gas would fence, apart from those that guard a return
  std::uint64_t return_guards = 0;
  std::uint64_t fenced_loads = 0;
  std::uint64_t unfenceable_loads = 0;
  std::uint64_t undecoded_bytes = 0;
  bool is_thunk = false;

  bool has_calls = false;
  bool has_tail_calls = false;

  Address address_of(const Transfer& transfer) const { return code[transfer.index].address; }
  std::string_view name_used_at(std::size_t index) const;
};

// Reads one function after another into the same Body. Each thread needs its own.
class BodyReader {
public:
  BodyReader(const Binary& binary, const Functions& functions);

  const Body& read(const Function& function);

private:
  struct Callee {
    ThunkKind thunk = ThunkKind::none;
    std::string_view name;
    bool in_plt = false;
    bool imported = false;
  };

  const Callee& callee_at(Address address);
  void read_transfer(std::size_t index);
  void read_direct_branch(std::size_t index);
  bool read_inline_thunk(std::size_t index);
  void add_thunk_use(std::size_t index, const Callee& callee);

  const Binary& _binary;
  const Functions& _functions;
  Decoder _decoder;
  std::unordered_map<Address, Callee> _callees;
  Body _body;
  Address _thunk_end = 0;
};

} // namespace flagcost::audit
