#pragma once

#include "audit/elf/binary.hpp"

namespace flagcost::audit {

// The result points into `content`. Throws Error with a text that continues the file's name, such
// as "is not an ELF file".
Binary read_binary(std::string_view content);

} // namespace flagcost::audit
