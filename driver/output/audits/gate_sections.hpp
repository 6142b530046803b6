#pragma once

#include "audit/policy/alert.hpp"
#include "output/document/document.hpp"

// The parts of an audit's report that say what was asked, of what, and what failed.
namespace flagcost::output {

// Gathers alerts by package and cause, so that each entry is one thing to do.
class AlertGroups {
public:
  // An entry names at most so many files, and so many functions of each.
  AlertGroups(std::size_t most_files, std::size_t most_functions)
      : _most_files(most_files), _most_functions(most_functions) {}

  void add(const policy::Alert& alert);
  Grid grid(const std::string& reason_title) const;

private:
  struct Group {
    Strings files;
    std::size_t count = 0;
  };

  std::size_t _most_files;
  std::size_t _most_functions;
  std::map<std::array<std::string, 3>, Group> _groups; // by package, mitigation and reason
};

Section input_section(const policy::Batch& batch);
Section requirement_section(const policy::Enforcer& enforcer);
Section waiver_section(const policy::Enforcer& enforcer);

} // namespace flagcost::output
