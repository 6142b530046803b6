#pragma once

#include "audit/x86/decoder.hpp"

namespace flagcost::audit {

enum class ThunkKind : std::uint8_t {
  none,
  retpoline,    // call; a trap for speculation; mov %reg,(%rsp); ret
  return_thunk, // call; a trap for speculation; lea 8(%rsp),%rsp; ret
  lfence,       // lfence; jmp *%reg
  bare          // jmp *%reg, through a register that carries no argument
};

struct Thunk {
  ThunkKind kind = ThunkKind::none;
  Address end = 0; // after its last instruction
};

// What the code at this address is, judged by its instructions alone.
Thunk thunk_at(const Binary& binary, Decoder& decoder, Address address);

// Whether the call at this index is worth a look with thunk_at: a trap follows it.
bool may_start_thunk(Code code, std::size_t index);

struct PltStub {
  Address slot = 0; // in the GOT
  bool retpoline = false;
};

PltStub plt_stub_at(const Binary& binary, Decoder& decoder, Address address);

// The names that compilers give to thunks, for those whose body is in another file.
bool names_branch_thunk(std::string_view name);
bool names_return_thunk(std::string_view name);

} // namespace flagcost::audit
