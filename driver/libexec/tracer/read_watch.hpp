#pragma once

#include "base/support/files.hpp"

#include <map>
#include <set>

namespace flagcost::tracer {

// Tells the files that were read from those that were only opened. Programs such as bzip2 open an
// old output file just to see whether it exists. Stopping at every read would be slow, so the
// kernel reports the first read of each file instead. Where it cannot, a file counts as read.
class ReadWatch {
public:
  ReadWatch();

  // Is called before the file is opened.
  void add(const fs::path& file);
  // For a use of the content that the kernel does not report: a mapping, or a new name.
  void count_as_read(const fs::path& file) { _read.insert(file); }

  std::vector<fs::path> unread_files();

private:
  Descriptor _events;
  std::map<fs::path, int> _watches;
  std::set<fs::path> _read;
};

} // namespace flagcost::tracer
