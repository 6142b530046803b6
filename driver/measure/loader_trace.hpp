#pragma once

#include "support/process.hpp"

namespace flagcost {

// Asks glibc's dynamic loader which programs and libraries some commands load.
class LoaderTrace {
public:
  // For those commands.
  Environment environment() const;

  // The real paths of those that were named by an absolute path, or found by the loader.
  std::vector<fs::path> loaded() const;

private:
  TemporaryFolder _folder;
};

} // namespace flagcost
