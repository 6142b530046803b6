#pragma once

#include "explain/rebuild.hpp"
#include "explain/sampler.hpp"

// Charges the time of each sample to the function and the instruction that caused it.
namespace flagcost::explain {

// Names an entry of the ranking, such as a function or the kernel.
using RankingKey = std::pair<CodeKind, std::string>;

// Where the CPU time of one build went, in seconds.
struct Profile {
  std::vector<std::map<RankingKey, double>> runs; // each accounts for all the time of one run
  // The time charged to the build's own instructions, summed over the runs. A key has several if
  // they are jumps of one function, and it is not known which of them was taken.
  std::map<CodeAddresses, double> charged;
  std::map<CodeAddress, double> sampled; // where the samples themselves landed
};

// The wait for an indirect branch shows in samples at its target. This says how much of a
// function's start is charged to the branch that led there.
enum class BranchWait : std::uint8_t { first_instruction, first_few_instructions };

// Adds one run to a profile. Time in a thunk or a PLT stub is charged to the branch that used it.
void add_run(Profile& profile, const Recording& recording, ComparedBuild& build, BranchWait wait);

// The time that is charged to one function, in seconds per run.
struct FunctionTimes {
  std::map<CodeAddress, double> instructions;
  double unplaced = 0; // belongs to one of several jumps, and no sample shows which
};

// Where it is not known which of several jumps was taken, they share the time in proportion to the
// samples in the code that leads to each.
std::map<std::string, FunctionTimes> times_by_function(const Profile& profile);

} // namespace flagcost::explain
