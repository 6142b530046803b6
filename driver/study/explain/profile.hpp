#pragma once

// Samples the two builds, charges the time of each sample to the function and the instruction that
// caused it, and ranks the functions.

#include "study/explain/rebuild.hpp"
#include "study/explain/sampler.hpp"

namespace flagcost::explain {

// Names an entry of the ranking, such as a function or the kernel.
using RankingKey = std::pair<CodeKind, std::string>;

// Where the CPU time of one build went, in seconds.
struct Profile {
  std::vector<std::map<RankingKey, double>> runs; // each accounts for all the time of one run
  // The time charged to the build's own instructions, summed over the runs. A key has several if
  // they are jumps of one function, and it is not known which of them was taken.
  std::map<CodeAddresses, double> charged;
  std::map<CodeAddress, double> sampled;         // where the samples themselves landed
  std::map<std::string, double> at_jump_targets; // by function, where its indirect jumps lead
  std::map<fs::path, double> by_file;            // by the file in which the samples landed
};

// The wait for an indirect branch shows in samples at its target. This says how much of a
// function's or a block's start is charged to the branch that led there.
enum class BranchWait : std::uint8_t { first_instruction, first_few_instructions };

// How samples are charged to instructions.
struct Charging {
  BranchWait wait = BranchWait::first_instruction;
  // With deep stacks, time outside the project's own lines goes to the line that led there.
  Stacks stacks = Stacks::shallow;
};

// Adds to the profile's last run. Time in a thunk or a PLT stub is charged to the branch that used
// it.
void add_to_run(Profile& profile, const Recording& recording, ComparedBuild& build,
                Charging charging);

// The time that is charged to one function, in seconds per run.
struct FunctionTimes {
  std::map<CodeAddress, double> instructions;
  double unplaced = 0;        // belongs to one of several jumps, and no sample shows which
  double at_jump_targets = 0; // is part of `instructions`, and includes the wait for the jumps
};

// Where it is not known which of several jumps was taken, they share the time in proportion to the
// samples in the code that leads to each.
std::map<std::string, FunctionTimes> times_by_function(const Profile& profile);

// Both profiles have one run for each round.
struct Profiles {
  Profile baseline;
  Profile variant;
  bool counts_cycles = false;
  std::uint64_t lost_samples = 0;
};

// Runs the two builds in turn under the sampler, for this long and for at least five rounds.
// Throws Error if a run fails.
Profiles take_profiles(const Study& study, const Workload& workload, BuildPair& builds,
                       Stacks stacks, double seconds, const fs::path& cache, Progress& progress);

// Whether the variant took longer than its baseline by more than the noise.
bool is_slower(const Profiles& profiles);

// Ranks functions, libraries and the kernel by their share of the added time, and sums that up.
void rank_functions(Explanation& explanation, const Profiles& profiles);

} // namespace flagcost::explain
