#pragma once

#include "build/builder.hpp"

// What the commands of a build show, once the project's flags and the variant's have met.
namespace flagcost::verify {

// Lists the hardening flags that are in force in most of the build's compilations or links, and
// that the variant did not add. `implications` says which flags harden.
Strings own_hardening_flags(const build::Build& build, const Flags& added,
                            const recipe::Implications& implications);

// gcc leaves out each part of -fhardened that another option has decided on, with at most a
// warning.
struct DroppedParts {
  std::string description; // how many compilations lost a part, and to which options
  bool in_most = false;    // of the compilations
};

// Returns nothing if no compilation has lost a part. The linker's parts are left to the audit.
std::optional<DroppedParts> parts_dropped_from_fhardened(const build::Build& build);

} // namespace flagcost::verify
