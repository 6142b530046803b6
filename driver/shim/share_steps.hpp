#pragma once

#include "shim/command_line.hpp"
#include "shim/configuration.hpp"

// The arguments of the steps into which a shareable command is split.
namespace flagcost::shim {

// Prints the preprocessed text, and writes the dependency file as the whole command would.
Strings preprocess_step(const CommandLine& line, const Compiler& compiler);
Strings assembly_step(const CommandLine& line, const fs::path& assembly);
Strings assemble_step(const CommandLine& line, const Compiler& compiler, const fs::path& assembly,
                      const fs::path& object);
// Both of the last two at once, for an integrated assembler.
Strings object_step(const CommandLine& line, const fs::path& object);

} // namespace flagcost::shim
