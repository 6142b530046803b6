#pragma once

#include "build/shim/command_line.hpp"
#include "build/shim/shim_folder.hpp"

// The shim also stands in for the linker, where it sees every input of a link, temporary ones too.
// It keeps them, so that the program can be linked again with its code in other places.
namespace flagcost::shim {

struct LinkArgument {
  std::string text; // as the linker got it
  // The rest is set if it names a file that is not the system's.
  std::string option; // the part of the text before the file's name, such as "--version-script="
  fs::path file;
  fs::path copy; // of the file as it was
};

// The objects that link-time optimisation made stand in place of its inputs, so the arguments need
// no compiler. They do not name the output.
struct Link {
  fs::path linker;
  fs::path directory;
  std::vector<LinkArgument> arguments;
};

// Returns the link that made a program with this fingerprint, if the shim in the folder saw it.
std::optional<Link> find_link(const fs::path& folder, const std::string& fingerprint);

// Whether a program of this name needs a stand-in in `linker_folder`.
bool is_linker_name(std::string_view name);

// The other two are for the shim alone. This one has the compiler find the stand-ins, and returns
// the arguments that must come first for that.
Strings intercept_linker(const fs::path& folder, const CommandLine& line, const Compiler& compiler);
// Runs the real linker of this name, keeps what it used, and returns its wait status.
int link_and_keep(const fs::path& folder, const std::string& name, const Strings& words);

} // namespace flagcost::shim
