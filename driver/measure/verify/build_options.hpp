#pragma once

#include "build/builder/builder.hpp"

// What the commands of a build show, once the project's flags and the variant's have met.
namespace flagcost::verify {

// A hardening flag that the project gives some of its compilations or links.
struct OwnFlag {
  std::string flag;
  Strings mitigations;
  double share = 0; // of those commands
};

// Lists those that are in force, and that the variant did not add.
std::vector<OwnFlag> own_hardening_flags(const build::Build& build, const Flags& added,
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
