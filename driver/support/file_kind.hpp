#pragma once

#include "support/files.hpp"

#include <cstdint>

namespace flagcost {

// A `program` is an ELF executable or shared library. An `object` is any other ELF file, or a
// static library.
enum class FileKind : std::uint8_t { other, object, program };

// Tells the kind from the file's first bytes. A file that cannot be read is `other`.
inline FileKind kind_of_file(const fs::path& path) {
  constexpr std::size_t type_offset = 16;
  const std::string header = try_read_file(path, type_offset + 1).value_or("");
  if (header.size() > type_offset && header.starts_with("\177ELF")) {
    const char type = header[type_offset];
    return type == 2 || type == 3 ? FileKind::program : FileKind::object;
  }
  return header.starts_with("!<arch>\n") ? FileKind::object : FileKind::other;
}

} // namespace flagcost
