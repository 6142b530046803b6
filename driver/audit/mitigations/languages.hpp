#pragma once

#include "audit/mitigations/audit.hpp"

// What the toolchains of other languages than C and C++ offer.
namespace flagcost::audit {

bool exists_in(Language language, const Mitigation& mitigation);

// Returns the reason for an unprotected site, with the remedy that this language's toolchain takes.
std::string reason_in(Language language, const Mitigation& mitigation, std::string_view reason);

// A set of flags for the C compiler is not meant for these, so as a policy it does not ask them:
// canaries of Rust, which checks its own bounds and has no stable flag for them, and the checks
// that the toolchain's runtime implements, of that runtime.
bool is_optional_in(Language language, std::string_view mitigation);
bool is_optional_in_runtime(std::string_view mitigation);

} // namespace flagcost::audit
