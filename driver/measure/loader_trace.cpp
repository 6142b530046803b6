#include "measure/loader_trace.hpp"

#include <set>

namespace flagcost {

Environment LoaderTrace::environment() const {
  return {{"LD_DEBUG", "libs"}, {"LD_DEBUG_OUTPUT", (_folder / "trace").string()}};
}

std::vector<fs::path> LoaderTrace::loaded() const {
  std::set<fs::path> found;
  for (const auto& file : files_below(_folder.path())) { // one for each process
    for (const auto& line : lines(read_file(file))) {
      if (contains(line, "calling init: /") || contains(line, "initialize program: /")) {
        std::error_code gone;
        found.insert(fs::canonical(line.substr(line.find('/')), gone));
      }
    }
  }
  found.erase("");
  return {found.begin(), found.end()};
}

} // namespace flagcost
