#pragma once

#include "output/audits/formats.hpp"

#include <set>

namespace flagcost::output {

// Gathers what the passed checks of a gate leave open, and which libraries were not audited.
class Caveats {
public:
  void add(const JudgedFile& file);

  // A sentence, or no text if every library that the files need is among them.
  std::string on_libraries() const;
  Section section(const Batch& batch) const;

private:
  std::map<std::pair<std::string, std::string>, std::size_t> _files; // by mitigation and note
  std::set<std::string> _audited;
  Strings _needed;
};

} // namespace flagcost::output
