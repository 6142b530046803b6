#pragma once

#include "support/files.hpp"

namespace flagcost::audit {

// A regular file's content. Only the pages that are read take memory, which spares most of the
// debug information.
class MappedFile {
public:
  // Throws Error.
  explicit MappedFile(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view content() const { return {static_cast<const char*>(_start), _size}; }

private:
  void* _start = nullptr;
  std::size_t _size = 0;
};

} // namespace flagcost::audit
