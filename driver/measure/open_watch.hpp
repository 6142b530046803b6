#pragma once

#include "support/files.hpp"

#include <map>

namespace flagcost {

// Notices which of some files any process opens, executes or loads while this object lives.
class OpenWatch {
public:
  explicit OpenWatch(const std::vector<fs::path>& files);

  // Sorted. A file that the system could not watch counts as opened.
  std::vector<fs::path> opened();

private:
  Descriptor _events;
  std::multimap<int, fs::path> _unopened; // by watch; hard links share one
  std::vector<fs::path> _opened;
};

} // namespace flagcost
