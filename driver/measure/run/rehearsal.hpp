#pragma once

#include "measure/run/context.hpp"
#include "measure/run/executor.hpp"
#include "measure/run/starting_state.hpp"

namespace flagcost::run {

// The watched runs of one build, which come before all its other runs. They show what the build
// uses, and whether its runs would all start alike.
struct Rehearsal {
  const Context& context;
  StartingState& state;
  const Timer& timer;
  const OutputReader& reader;
  const fs::path& input_folder;
  const fs::path& cache;
  // The files outside flagcost's folders that the workload's runs have written. Each run adds to
  // them.
  std::set<fs::path>& written;
};

// Makes one run, and more if that leaves files elsewhere which no earlier run has left.
Attempt rehearse(const Rehearsal& rehearsal);

Usage usage_of(const FileUses& uses);

} // namespace flagcost::run
