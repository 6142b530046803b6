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

using Spots = std::vector<Spot>;

// Where the time of one run went, in seconds.
struct Profile {
  std::map<Account, double> accounts; // all of it
  // What fell to the subject's own code. Several spots are jumps of one function, of which it is
  // not known which was taken.
  std::map<Spots, double> spots;
  std::map<Spot, double> hits; // where the samples themselves were
  double seconds = 0;
};

// How much of a function's start counts as the wait for the branch that led there.
enum class Arrival : std::uint8_t { first_instruction, opening };

// Time in a thunk or a PLT stub, and on arrival from an indirect call, goes to the site behind it.
Profile attribute(const Recording& recording, Subject& subject, Arrival arrival);

// Seconds per run at each instruction. The time of a function's several jumps is split as the
// samples on the way to each are; with no such sample, it has no instruction.
struct SpotTimes {
  std::map<std::string, std::map<Spot, double>> by_function;
  std::map<std::string, double> undecided; // by function
};

SpotTimes times_of_spots(const std::vector<Profile>& profiles);

} // namespace flagcost::explain
