#pragma once

#include "output/studies/phrases.hpp"

// The few sentences that every report of a study opens with: what each variant costs overall, its
// worst rows, and whether it is really in the code.
namespace flagcost::output {

// How many things a conclusion names. It counts the others.
struct Extent {
  std::size_t rows = 3; // of each variant
  std::size_t variants = 8;
  bool is_terse = false; // a variant gets a few words instead of sentences
};

struct Conclusion {
  std::string lead;                 // what the figures are, and what they are against
  Strings variants;                 // an item for each of `columns`, and one for all others
  std::vector<std::size_t> columns; // those that are named
  Strings remarks; // on what has no number, on the precision, and on causes and cures
};

Conclusion conclude(const Table& table, Extent extent);

} // namespace flagcost::output
