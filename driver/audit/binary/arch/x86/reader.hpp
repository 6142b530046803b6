#pragma once

#include "audit/binary/arch/x86/decoder.hpp"
#include "audit/binary/architecture.hpp"
#include "audit/binary/flow/destinations.hpp"

#include <unordered_map>

namespace flagcost::binary::x86 {

// The bits of Image::features.
constexpr std::uint32_t ibt_feature = 1;
constexpr std::uint32_t shadow_stack_feature = 2;

struct PltStub {
  std::string_view import; // empty if this is no stub
  bool is_retpoline = false;
};

// How an indirect branch or a return gets to its target.
enum class Route : std::uint8_t {
  plain,          // no thunk: ret, or a branch through a register
  memory,         // a branch through memory
  popped,         // a return in the form pop; lfence; jmp
  retpoline,      // call; a trap for speculation; mov %reg,(%rsp); ret
  return_thunk,   // call; a trap for speculation; lea 8(%rsp),%rsp; ret
  lfence_thunk,   // lfence; jmp *%reg
  bare_thunk,     // jmp *%reg, through a register that carries no argument
  disguised,      // a ret to a computed address, with no trap for speculation
  imported_thunk, // a thunk behind the PLT
  unseen_thunk    // a thunk that an object leaves undefined
};

struct Thunk {
  Route route = Route::plain; // `plain` if this is no thunk
  Address end = 0;            // the address after its last instruction
  Reg through = Reg::none;    // the register that holds its target
};

// An indirect branch or a return, or the branch to a thunk that performs one.
struct Transfer {
  std::size_t index = 0; // into Body::code
  Route route = Route::plain;
  bool in_thunk = false;   // it is the last instruction of a thunk
  Reg through = Reg::none; // as in Thunk

  // Whether the processor sees an indirect branch or a return here, and not a branch to a thunk.
  bool is_instruction() const { return route <= Route::popped; }
};

// Adds the instructions to the neutral facts, with what several checks for x86 need to know.
struct Body : binary::Body {
  std::vector<Instruction> code;
  std::vector<Transfer> branches; // only the indirect ones
  std::vector<Transfer> returns;
  std::vector<Address> plt_stubs;  // the stubs that it calls
  std::uint64_t loads = 0;         // the loads that gas would fence, other than return guards
  std::uint64_t fenced_loads = 0;  // those of `loads` that have their fence
  std::uint64_t return_guards = 0; // the loads that are part of a fenced return
  std::uint64_t unfenceable_loads = 0;
  std::uint64_t repeated_loads = 0;
  std::uint64_t patched_branches = 0; // indirect ones that the kernel makes direct at boot
  bool has_untracked_jump = false;    // one with the prefix notrack, as a switch has
};

class Reader final : public CodeReader {
public:
  explicit Reader(const Binary& binary) : _binary(binary) {}

  std::size_t padding_size(std::string_view bytes, Address address) override;
  std::size_t function_size(std::string_view bytes, Address address) override;
  bool has_transfer(std::string_view bytes, Address address) override;
  StartupCode find_startup_code() override;
  std::vector<AddressUse> addresses_used_by(const Function& function) override;
  bool only_returns(const Function& function) override;
  bool is_runtime_helper(const Function& function) override;
  const Body& read(const Function& function) override;
  std::string_view library_function_at(Address address) override;
  Flow follow_values(Address end) override;
  bool has_guarded_trap() override;
  void describe(const Function& function, CodeMap::Routine& routine) override;

  Instruction instruction_at(Address address) {
    return _decoder.decode(_binary.code_at(address), address);
  }
  // These judge the code at the address by its instructions alone.
  Thunk thunk_at(Address address);
  PltStub plt_stub_at(Address address);

private:
  struct Callee {
    Route route = Route::plain;
    std::string_view name;
    bool in_plt = false;
    bool is_return = false;  // it is a thunk that returns for its caller
    Reg through = Reg::none; // as in Thunk
  };

  // Decodes the function into `_body.code`.
  Code decode(const Function& function);
  bool starts_traced_function(const Instruction& instruction);
  const Callee& callee_at(Address address);
  void read_transfer(std::size_t index);
  void read_direct_branch(std::size_t index);
  bool read_inline_thunk(std::size_t index);
  void add_formed_address(const Instruction& one, Address address, bool is_offset);
  void find_pushed_targets();
  void find_formed_addresses();
  void follow_indirect_branches();
  // Fills `_steps` from the instructions before `end`.
  void translate_to_steps(Address end);

  const Binary& _binary;
  std::shared_ptr<Decoder> _borrowed = Decoder::borrow();
  Decoder& _decoder = *_borrowed;
  std::unordered_map<Address, Callee> _callees;
  Body _body;
  std::vector<Step> _steps;
  std::vector<FormedAddress> _formed;
  Address _thunk_end = 0; // the end of the latest thunk within the function that is being read
};

// Derives the remaining neutral facts from a body's instructions and transfers.
void add_neutral_facts(Body& body);
StackUse stack_use_of(Code code);

extern const CallingConvention convention;
// The step that reads the target of an indirect branch, or of a branch to a thunk for this
// register.
Step target_of(const Instruction& branch, Reg through);

// These are called before a function's own work, and keep its arguments.
inline bool names_tracing_hook(std::string_view name) {
  return name == "__fentry__" || name == "mcount";
}

// Whether compilers give this name to a thunk for indirect branches.
bool names_branch_thunk(std::string_view name);
// The register that such a name ends in, if any.
Reg register_of_thunk(std::string_view name);

} // namespace flagcost::binary::x86
