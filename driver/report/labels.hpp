#pragma once

#include "host/facts.hpp"

// Whether two labels account for what differs between their machines.
namespace flagcost::report {

struct Side {
  std::string label;
  Facts facts;
};

// The facts that differ although neither label names them or their values. A fact that only one
// side records is no difference. The kernel's verdicts follow from an explained cause.
Strings unexplained(const Side& one, const Side& other);

} // namespace flagcost::report
