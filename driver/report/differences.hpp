#pragma once

#include "report/table.hpp"

namespace flagcost::report {

// A fact on which the origins disagree, with each value said once. Unlike a column per origin, this
// stays narrow however many there are.
struct Disagreement {
  struct Side {
    std::string value;
    Strings places; // origins; a machine or a label stands for all of its own
  };
  std::string name;
  bool within_machine = false;
  std::vector<Side> sides;
};

// Those within a machine come first: they are what the slowdowns compare.
std::vector<Disagreement> disagreements_of(const Table& table);

} // namespace flagcost::report
