#pragma once

#include "audit/binary/binary.hpp"

namespace flagcost::binary {

// Finds the files that hold the symbols and debug information of stripped programs. It looks where
// gdb does, and among the files that it was offered.
class DebugFiles {
public:
  // Remembers the file if it has symbols or debug information. Returns true if it has nothing
  // else, and so is not to be audited.
  bool offer(const NamedFile& file);

  // Adds what the binary's debug file holds, if it has one. `source` is what the binary was read
  // from. A file counts only if its build ID, or its checksum in .gnu_debuglink, is the right one.
  void complete(const NamedFile& source, Binary& binary) const;

private:
  std::vector<NamedFile> candidates(const fs::path& path, std::string_view name,
                                    const std::string& build_id) const;

  std::map<std::string, std::pair<NamedFile, bool>> _by_build_id; // with whether it has DWARF
  std::multimap<std::string, NamedFile> _by_name;                 // those without a build ID
};

} // namespace flagcost::binary
