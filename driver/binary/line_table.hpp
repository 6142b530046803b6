#pragma once

#include "support/files.hpp"

#include <cstdint>
#include <memory>

namespace flagcost::binary {

struct SourceLine {
  fs::path file;
  unsigned line = 0;
  unsigned column = 0;
};

// Where in the source an instruction comes from. It is empty without debug information.
struct SourceLocation {
  std::vector<SourceLine> frames; // the innermost inlined function first, then its callers
  fs::path unit;                  // the file that was compiled
};

// Finds the source of a program's instructions in its DWARF debug information.
class LineTable {
public:
  // The build recorded its paths relative to one of `roots`.
  LineTable(const fs::path& program, std::vector<fs::path> roots);
  LineTable(const LineTable&) = delete;
  LineTable& operator=(const LineTable&) = delete;
  ~LineTable();

  const SourceLocation& find(std::uint64_t address);

private:
  struct Dwarf;
  std::unique_ptr<Dwarf> _dwarf;
};

} // namespace flagcost::binary
