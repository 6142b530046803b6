#pragma once

#include "base/support/files.hpp"
#include "base/support/text.hpp"

namespace flagcost {

// SHA-256, as 64 hexadecimal digits.
std::string sha256(std::string_view bytes);
std::string sha256_of_file(const fs::path& path);
// Hashes a list of strings with their lengths, so that {"ab", "c"} and {"a", "bc"} differ.
std::string sha256_of_fields(const Strings& fields);

} // namespace flagcost
