#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

// Starts the real compiler. Unlike support/process.hpp, this leaves the streams, the locale and the
// process group as the build set them. It changes signal handlers, so it is for the shim alone.
namespace flagcost::shim {

// Files to write instead of the shim's own streams; empty: inherited.
struct Redirection {
  fs::path out;
  fs::path err;
};

// Returns the wait status, which is 0 for success. A signal that asks the shim to end goes to the
// compiler first.
int run_compiler(const fs::path& compiler, const Strings& arguments,
                 const Redirection& redirection = {});

// A program without a slash is looked up in PATH.
[[noreturn]] void become(const fs::path& program, const Strings& arguments);

// The exit code for a wait status. If that tells of a signal, this process dies of it too.
int pass_on_status(int status);

} // namespace flagcost::shim
