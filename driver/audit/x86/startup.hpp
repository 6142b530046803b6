#pragma once

#include "audit/x86/decoder.hpp"

// Recognises the C library's and gcc's start-up code by its instructions, since stripped files do
// not name it.
namespace flagcost::audit {

struct Range {
  Address start = 0;
  Address end = 0;

  bool holds(Address address) const { return address >= start && address < end; }
};

struct StartupCode {
  Range entry;            // _start
  Range constructors;     // from deregister_tm_clones to frame_dummy
  Address main = 0;       // what _start passes on
  Address libc_start = 0; // __libc_start_main, if it is in this file
};

// What is not recognised stays empty.
StartupCode find_startup_code(const Binary& binary, Decoder& decoder);

// The empty _dl_relocate_static_pie that follows _start in an executable with fixed addresses.
bool is_empty_function(Code code);

// atexit and its kin, which every program gets a copy of: they add __dso_handle and jump on.
bool forwards_with_handle(Code code);

} // namespace flagcost::audit
