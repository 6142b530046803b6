#pragma once

#include "explain/sampler.hpp"
#include "explain/subject.hpp"

namespace flagcost::explain {

// A line of the ranking.
struct Account {
  std::string kind; // as in FunctionCost
  std::string name;

  auto operator<=>(const Account&) const = default;
};

// Where the time of one run went, in seconds.
struct Profile {
  std::map<Account, double> accounts; // all of it
  std::map<Spot, double> spots;       // what fell to the subject's own code
  double seconds = 0;
};

// How much of a function's start counts as the wait for the branch that led there.
enum class Arrival : std::uint8_t { first_instruction, opening };

// Time in a thunk or a PLT stub, and on arrival from an indirect call, goes to the site behind it.
Profile attribute(const Recording& recording, Subject& subject, Arrival arrival);

} // namespace flagcost::explain
