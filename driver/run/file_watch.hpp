#pragma once

#include "support/process.hpp"

// Two ways to see which files a run really uses.
namespace flagcost::run {

// Notices which of some files any process opens, executes or loads while this object lives.
class OpenWatch {
public:
  explicit OpenWatch(const std::vector<fs::path>& files);

  // Returns them sorted. A file that the system could not watch counts as opened.
  std::vector<fs::path> opened();

private:
  Descriptor _events;
  std::multimap<int, fs::path> _unopened; // by inotify watch, which hard links share
  std::vector<fs::path> _opened;
};

// Asks glibc's dynamic loader which programs and libraries some commands load.
class LoaderTrace {
public:
  // Returns the variables that the commands must be started with.
  Environment environment() const;

  // Returns the real paths of the files that the loader found, or that were named by absolute path.
  std::vector<fs::path> loaded() const;

private:
  TemporaryFolder _folder;
};

} // namespace flagcost::run
