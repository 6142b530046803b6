#pragma once

#include "binary/binary.hpp"

// Finds the source of instructions in a file's DWARF debug information.
namespace flagcost::binary {

struct SourceLine {
  fs::path file;
  unsigned line = 0;
  unsigned column = 0;
};

// The lines of those addresses that have one, with the paths as the compiler recorded them. This
// reads the line tables alone, so it suits large and untrusted files. A damaged table gives no
// line.
std::map<Address, SourceLine> find_source_lines(const Binary& binary,
                                                std::vector<Address> addresses);

// Where in the source an instruction comes from. It is empty without debug information.
struct SourceLocation {
  std::vector<SourceLine> frames; // the innermost inlined function first, then its callers
  fs::path unit;                  // the file that was compiled
};

// Also follows inlining, which needs the rest of the debug information, and finds the files on
// disk.
class LineTable {
public:
  // The build recorded its paths relative to one of `roots`. Throws Error, as read_binary does.
  LineTable(const fs::path& program, std::vector<fs::path> roots);
  LineTable(const LineTable&) = delete;
  LineTable& operator=(const LineTable&) = delete;
  ~LineTable();

  const SourceLocation& find(Address address);

private:
  struct State;
  std::unique_ptr<State> _state;
};

} // namespace flagcost::binary
