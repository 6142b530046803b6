#pragma once

#include "base/model/variant.hpp"
#include "base/model/workload.hpp"

// A library that --rebuild builds under each variant, for the program to load in place of the
// system's.
namespace flagcost {

// Stands in --rebuild for every library that the run loads.
constexpr std::string_view all_libraries = "all";

// The name of Rust's standard library, which is linked into each program and not loaded.
constexpr std::string_view rust_library = "std";
// What lists of files call it.
constexpr std::string_view rust_library_file = "Rust's std";

// Flags that a library cannot take as they are. It does not get them from the shim.
struct FlagException {
  std::string pattern; // matches such a flag
  std::string option;  // the library's own way to the same end, which its script gets in $OPTIONS
  std::string reason;  // if it has no such way, why it goes without
  fs::path offered_in; // a file of the source; the exception counts only if that names the option
};

struct Library {
  Workload workload; // its name, source and build steps; it has no run
  Strings installed; // the system's packages that it stands in for
  std::vector<FlagException> exceptions;
  unsigned compiler_calls = 0; // about how many a build makes, or 0 if that is not known
};

// A library as one variant builds it.
struct LibraryVariant {
  Workload workload; // has the parameter OPTIONS, and the provenance of the source
  Flags flags;       // those of the variant that it takes as they are
  Strings notes;     // on the other flags, and on the source
  Strings excused;   // the mitigations of the flags that it goes without
};

} // namespace flagcost
