#pragma once

#include "audit/check.hpp"

namespace flagcost::audit {

// Applies all checks to all functions, on several threads for a large file. Only one function per
// thread is held decoded. The result does not depend on the number of threads.
Survey survey_of(const Binary& binary, const Functions& functions, Decoder& decoder,
                 const Options& options);

} // namespace flagcost::audit
