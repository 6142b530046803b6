#pragma once

#include "base/support/text.hpp"

namespace flagcost::suites {

// Commands that are joined by pipes, or a single one.
struct Pipeline {
  Strings
      words; // of its first command, with their quotes, but without the redirections of its output
  std::size_t start = 0;
  std::size_t end = 0;
  bool is_in_loop = false;
};

// Finds the pipelines of a script for sh. The words that open or close a block, such as `do`, are
// no part of one. Here-documents are not understood.
std::vector<Pipeline> pipelines_of(std::string_view script);

} // namespace flagcost::suites
