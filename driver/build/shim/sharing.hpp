#pragma once

// Builds that differ only in flags of the assembler or the linker share their compilations.

#include "build/shim/command_line.hpp"
#include "build/shim/shim_folder.hpp"

namespace flagcost::shim {

struct Sharing {
  std::optional<Obstacle> obstacle;
  Invocation::Reuse reuse = Invocation::Reuse::none;
  std::string diagnostics; // for the caller to print
};

// Carries out a rewritten command, and reuses what other builds have left in the share folder. It
// gives the same object, dependency file and diagnostics as a direct run. If it returns an
// obstacle, the caller must run the command directly.
Sharing build_once(const CommandLine& line, const Compiler& compiler,
                   const Configuration& configuration);

std::optional<Obstacle> obstacle_in_command(const CommandLine& line);
// The lookups of a separate assembler are not listed, so what it includes could differ unseen.
bool reads_more_files(std::string_view assembly);

// Whether the compiler writes assembly text for another program to assemble. Only then does
// running the two steps apart give the same object.
bool uses_separate_assembler(const CommandLine& line, const Compiler& compiler);

// These replace the build folder's name by a mark that no path or argument can hold, and back, so
// that text from builds in different folders can be compared and reused.
std::string hide_build_folder(std::string text, const Configuration& configuration);
std::string restore_build_folder(std::string text, const Configuration& configuration);

// The state of the files that a compiler has asked for, whether it found them or not.
struct InputState {
  std::string sha256;
  bool names_build_folder = false; // a file holds that name, which the hash leaves out
};

// Makes the lookups of support/lookups_protocol.hpp again. That also shows the tracer what this
// build depends on, if it goes on to reuse the work of another.
InputState state_of_inputs(const Strings& lookups, const CommandLine& line,
                           const Compiler& compiler, const Configuration& configuration);

// If this hash and the state of the inputs are equal in two builds, the compiler writes the same
// code in both, but for any times in it.
std::string compilation_key(const CommandLine& line, const Compiler& compiler,
                            const Configuration& configuration);

// A hash of the assembler's flags, which tells apart the objects that are made from one assembly.
std::string assembler_key(const CommandLine& line);

} // namespace flagcost::shim
