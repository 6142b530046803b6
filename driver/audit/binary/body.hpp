#pragma once

#include "audit/binary/flow/flow.hpp"

// What a function's instructions do, in terms that hold on every architecture.
namespace flagcost::binary {

class CodeReader;

// Compilers know that these return their first argument, and go on with the result.
inline bool returns_first_argument(std::string_view name) {
  return name == "memcpy" || name == "memmove" || name == "memset" || name == "strcpy" ||
         name == "strcat" || name == "strncpy";
}

// An instruction that uses a named function or an imported variable. A call through a register or a
// thunk counts as a branch to the function, in place of the instruction that formed its address.
struct SymbolUse {
  Address address = 0;
  std::string_view name;
  bool is_branch = false;
  bool is_one_of_several = false; // the branch can also go to another named function
};

// A call or jump whose target the program computes. A switch or a call of an import is not one.
struct PointerBranch {
  Address address = 0;
  bool is_call = false;
  bool has_kcfi_check = false; // it is reached only if the word before its target has a set value
};

// The table of a switch holds the distance of each case from a base.
struct JumpTable {
  Address jump = 0; // the instruction that uses it
  Address address = 0;
  Address base = 0;
  std::uint32_t entries = 0; // 0 if no test of the index shows their number
  std::uint8_t entry_size = 0;
  std::uint8_t shift = 0;
  bool is_signed = false;
};

// A place inside a function to which an indirect branch can lead.
struct Landing {
  Address address = 0;
  Address branch = 0; // 0 if it is not known which
};

// Where the indirect branches of a function lead, other than to the start of a function.
struct Destinations {
  // These four concern only the branches that need a landing pad.
  std::vector<JumpTable> tables;
  std::vector<Landing> landings;
  std::optional<Address> unread_branch; // the first whose target is computed in an unknown way
  bool has_pointer_jump = false;        // it can lead to any label whose address is taken

  bool has_untraced_branch = false; // it may use an address that the function has formed
};

// The checks of clang's sanitizers, by the number that their trap instruction carries.
enum class Check : std::uint8_t {
  add_overflow = 0,
  unreachable = 1,
  cfi = 2,
  division = 3,
  missing_return = 11,
  mul_overflow = 12,
  negate_overflow = 13,
  out_of_bounds = 18,
  pointer_overflow = 19,
  shift = 20,
  sub_overflow = 21,
  type_mismatch = 22,
};

// Scratch registers are those that a function may overwrite and that cannot hold its result.
struct Return {
  Address address = 0;
  bool clears_scratch_registers = false;
};

// What a function does with its stack frame. Uses may be missed, but are never invented.
struct StackUse {
  bool has_frame = false; // it pushes or moves the stack pointer
  bool has_frame_pointer = false;
  bool has_slots = false; // it keeps more in its frame than the registers that it must save
  // It realigns the stack, or grows it again in its body, for alloca or to push arguments.
  bool has_uneven_frame = false;
  bool is_hand_written = false; // it treats the stack pointer as no compiler does

  bool probes = false;                  // it touches each new page as the stack grows
  std::optional<Address> frame_address; // where it first may index its frame or point into it
  std::optional<Address> large_step;    // where it grows the stack by a constant beyond its guard
  std::optional<Address> guard_step;    // where it grows the stack by exactly the guard
  std::optional<Address> variable_step; // where it makes room for alloca or a variable-length array
};

struct Body {
  const Binary* binary = nullptr;
  const Function* function = nullptr;
  CodeReader* reader = nullptr;
  std::vector<SymbolUse> references; // sorted by address
  std::vector<PointerBranch> pointer_branches;
  Destinations destinations;
  std::vector<Return> own_returns;      // all but those that end a thunk
  std::vector<Address> taken_addresses; // the addresses of code that it uses as values
  // The offsets in Binary::thread_variables that it appears to use.
  std::vector<std::uint64_t> thread_offsets;
  std::vector<Check> traps; // one for each trap that a failed check jumps to
  StackUse stack;
  std::uint64_t undecoded_bytes = 0;
  Address first_undecoded = 0;

  bool is_thunk = false; // it only performs a branch or a return for other code
  bool has_calls = false;
  bool has_tail_calls = false; // or other jumps that may leave it
  bool has_direct_tail_calls = false;
  bool has_returns = false;
  bool is_short_caller = false; // it has at most four instructions, and the last is a call
  bool reads_thread_canary = false;
  bool uses_scratch_registers = false;
  bool has_condition_or_pointer_load = false;
  bool passes_speculation_state = false; // as speculative load hardening does, to other functions

  // How far past `frame_address` values are followed in turn. A little is mostly enough.
  static constexpr std::array<std::uint64_t, 4> reaches{48, 256, 2048, UINT64_MAX};
  mutable std::array<std::optional<Flow>, reaches.size()> followed;

  // This costs more than all other facts, so it is worked out on first use. By default it covers
  // the whole function.
  const Flow& flow(std::size_t reach = reaches.size() - 1) const;
  bool has_canary() const;
  bool is_own_label(Address address) const {
    return address > function->address && address < function->end() &&
           !binary->is_marked_as_data(address);
  }
  bool takes_own_label() const {
    return std::ranges::any_of(taken_addresses, [&](Address one) { return is_own_label(one); });
  }
  bool has_trap(Check check) const { return std::ranges::count(traps, check) > 0; }
  void add_undecoded(Address address, std::uint64_t bytes) {
    first_undecoded = undecoded_bytes == 0 ? address : first_undecoded;
    undecoded_bytes += bytes;
  }
  // The name that the instruction at this address refers to, if any.
  std::string_view name_used_at(Address address) const {
    const SymbolUse* use = find_sorted(references, address, &SymbolUse::address);
    return use ? use->name : "";
  }
};

} // namespace flagcost::binary
