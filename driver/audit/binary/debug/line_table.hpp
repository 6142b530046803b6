#pragma once

#include "audit/binary/binary.hpp"

// Finds the source of instructions in a file's DWARF debug information.
namespace flagcost::binary {

struct SourceLine {
  fs::path file;
  unsigned line = 0;
  unsigned column = 0;
  std::string function; // its symbol, or else its name; only a LineTable gives it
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
  // The build recorded its paths relative to one of `roots`. The binary must outlive this object.
  LineTable(const Binary& binary, std::vector<fs::path> roots);

  const SourceLocation& find(Address address);
  // Compilers give some instructions the line 0. This takes the nearest one before it that has a
  // line, back to the start of its function.
  const SourceLocation& find_with_line(Address address, Address function_start);

private:
  const fs::path& resolve(const std::string& folder, const std::string& name);

  std::shared_ptr<struct Dwarf> _debug;
  std::vector<fs::path> _roots;
  std::map<Address, SourceLocation> _locations;
  std::map<std::pair<std::string, std::string>, fs::path> _paths; // by recorded folder and name
};

} // namespace flagcost::binary
