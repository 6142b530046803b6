#pragma once

#include "report/table.hpp"
#include "support/terminal.hpp"

// Lines of printable text, set in columns for a terminal.
namespace flagcost::report::grid {

struct Entry {
  std::string text;
  Colour colour = Colour::none;
  char mark = ' '; // stands after the text, in the gap between columns
};

struct Line {
  Entry label;
  std::vector<Entry> entries; // one per column, or none
  bool optional = false;      // left out of a panel in which it has nothing
};

// Columns that do not fit beside each other go on in further panels, a group whole if it can be.
std::string print(const std::vector<Line>& lines, const std::vector<Group>& groups,
                  const TerminalStyle& style);

} // namespace flagcost::report::grid
