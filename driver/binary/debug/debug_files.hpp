#pragma once

#include "binary/binary.hpp"

namespace flagcost::binary {

// Finds the files that hold the symbols and debug information of stripped programs.
class DebugFiles {
public:
  // Besides the places where gdb looks, it searches all that lies below these folders.
  explicit DebugFiles(const std::vector<fs::path>& folders);
  DebugFiles() = default;

  // Adds what the binary's debug file holds, if it has one. `path` is where the binary lies. A
  // file counts only if its build ID, or its checksum in .gnu_debuglink, is the right one.
  void complete(const fs::path& path, Binary& binary) const;

private:
  std::vector<fs::path> candidates(const fs::path& path, std::string_view name,
                                   const std::string& build_id) const;

  std::multimap<std::string, fs::path> _files; // by build ID, and by name
};

// Whether this is an ELF file that holds debug information without the code.
bool is_debug_file(const fs::path& path);

} // namespace flagcost::binary
