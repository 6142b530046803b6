#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagcost {

// Lists what makes measurements noisy on this machine, each with its remedy. It reads proc/ and
// sys/ below `root`.
Strings noise_sources(const fs::path& root = "/");

} // namespace flagcost
