#pragma once

#include "support/files.hpp"

#include <cstdint>
#include <memory>

namespace flagcost::explain {

struct Location {
  fs::path file;
  unsigned line = 0;
  unsigned column = 0;
};

struct Whereabouts {
  std::vector<Location>
      frames;    // the innermost inlined function first; none without debug information
  fs::path unit; // the file that was compiled
};

// A program's DWARF.
class LineTable {
public:
  // Builds record their paths relative to one of `roots`.
  LineTable(const fs::path& program, std::vector<fs::path> roots);
  LineTable(const LineTable&) = delete;
  LineTable& operator=(const LineTable&) = delete;
  ~LineTable();

  const Whereabouts& find(std::uint64_t address);

private:
  struct Dwarf;
  std::unique_ptr<Dwarf> _dwarf;
};

} // namespace flagcost::explain
