#pragma once

#include "base/support/files.hpp"

#include <span>

namespace flagcost {

// A file in memory, of which only the parts that are used are read.
class MappedFile {
public:
  enum class Mode : std::uint8_t { read, write };

  // Throws Error.
  explicit MappedFile(const fs::path& path, Mode mode = Mode::read);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view content() const { return {_bytes.data(), _bytes.size()}; }
  // In the mode `write`, changes to these change the file.
  std::span<char> bytes() const { return _bytes; }

private:
  std::span<char> _bytes;
};

} // namespace flagcost
