#pragma once

#include "base/model/variables.hpp"
#include "base/support/process.hpp"

namespace flagcost::run {

// A variant's variables reach only the measured programs: those of the build, and those that load
// its code, as an interpreter loads a module. The shell and the tools around them go without.
struct ProgramVariables {
  Strings own;
  std::vector<Strings> of_columns; // each program's environment is as large as with any of these
  std::vector<fs::path> hosts;     // the programs from elsewhere that load the build's code

  // Changes the command, unless no column has variables.
  void give_to(Command& command, const fs::path& tree) const;
};

// Preloads one of flagcost's own libraries into all that a command starts.
void preload_helper(Command& command, std::string_view library);

// The libraries that a variant preloads, as its run in this tree names them.
Strings preloaded_in(const fs::path& tree, const Strings& settings);

} // namespace flagcost::run
