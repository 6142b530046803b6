#pragma once

#include "build/builder/layouts.hpp"
#include "measure/verify/verifier.hpp"

namespace flagcost::study {

// Gives `layouts` the programs and rebuilt libraries that the build's runs load. Returns a note for
// each reason why some of them cannot be moved.
Strings find_layouts(const verify::Evidence& evidence, build::Layouts& layouts);

} // namespace flagcost::study
