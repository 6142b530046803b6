#pragma once

#include "explain/join.hpp"
#include "explain/rebuild.hpp"

namespace flagcost::explain {

// What to do about a costly site, where the evidence supports anything.
class Adviser {
public:
  Adviser(Rebuilt& rebuilt, SourceIndex& index) : _rebuilt(rebuilt), _index(index) {}

  // `function` holds the site. May parse the rest of the program, to be sure of a pointer's
  // targets.
  std::string advise(const Joined& site, const std::string& function);

private:
  std::string on_virtual_call(const Joined& site) const;
  std::string on_function_pointer(const Joined& site);
  std::string on_plt_call(const Joined& site) const;
  std::string on_switch(const Joined& site, const std::string& function) const;
  bool jumps_through_table(Subject& subject, const Joined& site, const std::string& function) const;

  Rebuilt& _rebuilt;
  SourceIndex& _index;
};

} // namespace flagcost::explain
