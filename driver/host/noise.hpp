#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagcost {

// What makes measurements noisy here, each with its remedy. `root` holds proc/ and sys/.
Strings noise_sources(const fs::path& root = "/");

} // namespace flagcost
