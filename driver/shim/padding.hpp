#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

#include <cstdint>

namespace flagcost::shim {

// Makes objects full of int3, which move a program's code without changing it, and returns their
// paths. The first goes before all inputs of a link, and the others take turns after each input.
// Their sizes depend on the seed alone. Throws Error.
Strings write_padding(const fs::path& folder, std::uint64_t seed);

} // namespace flagcost::shim
