#pragma once

#include "verify/evidence.hpp"

namespace flagcost::verify {

// Audits the programs that the run used, and returns a record with the coverage of `mitigations`
// and the code's size, hashes and libraries. Throws Error if a program cannot be audited.
BuildRecord audit_build(const Evidence& evidence, const Strings& mitigations);

// Whether one of the files is this library. The file libz.so.1.3 is the library libz.so.1.
bool provides(const std::vector<fs::path>& files, const std::string& library);

} // namespace flagcost::verify
