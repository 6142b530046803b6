#pragma once

#include "support/files.hpp"

#include <cstdint>

// Objects full of int3 that move a program's code without changing it.
namespace flagcost::shim {

void write_padding(const fs::path& folder, std::uint64_t seed);

// The object that goes after this many inputs of a link.
fs::path padding_object(const fs::path& folder, std::size_t position);

} // namespace flagcost::shim
