#pragma once

#include "audit/mitigations/scan.hpp"

// What the checks for the levels of _FORTIFY_SOURCE share.
namespace flagcost::audit {

// Level 1 checks the sizes of buffers. Level 2 also checks every format string.
enum class FortifyLevel : std::uint8_t { buffers, formats };

// A `scan` step. It counts the checked calls, and the plain ones that this level would check.
void count_checked_calls(const Body& body, SiteCounter& sites, FortifyLevel level,
                         Proof proof = Proof::deliberate);

// Whether the headers can replace calls of this plain function in this file.
bool can_be_checked(const Binary& binary, std::string_view name);

// Whether the source has a function of the C library, such as read, write to a variable in the
// frame.
bool fills_local_buffer(const Body& body, const binary::Call& call);

// A `conclude` step. It looks for plain functions that the file refers to although no code was seen
// to call them.
void check_other_uses(const FileScan& file, SiteCounter& sites, FortifyLevel level);

} // namespace flagcost::audit
