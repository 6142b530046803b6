#pragma once

#include "base/support/file_lock.hpp"
#include "build/shim/shim_folder.hpp"

// Starts the real compiler. Unlike Process, this leaves the streams, the locale and the
// process group as the build set them. It changes signal handlers, so only the shim may use it.
namespace flagcost::shim {

// Waits for one of the `jobs` slots, which limit how many compilers run in all builds together.
// While a shim holds a slot it must not wait for another shim, which may need that slot. So
// what rustc starts gets none.
std::optional<FileLock> take_slot(const Configuration& configuration);

// Takes a folder of stand-ins out of a variable such as PATH, for the programs that start later.
void remove_from_search_path(const char* variable, const fs::path& folder);

// Returns the wait status, which is 0 for success. A signal that asks the shim to end goes to the
// compiler first. `out` and `err` are files that take its output in place of the shim's streams.
int run_compiler(const fs::path& compiler, const Strings& arguments, const fs::path& out = {},
                 const fs::path& err = {});
// The same for a program that does not read gcc's response files.
int run_program(const fs::path& program, const Strings& arguments, const fs::path& out = {},
                const fs::path& err = {});

// Replaces this process by the program. A name without a slash is looked up in PATH.
[[noreturn]] void exec_program(const fs::path& program, const Strings& arguments);

// Returns the exit code in a wait status. If the compiler was killed by a signal, this process
// raises the same signal, so that the build sees what it would have seen without the shim.
int pass_on_status(int status);

// Takes the stand-ins off PATH, so that a program that the real compiler starts does not get the
// flags a second time. Returns the number of shims among the ancestors of this process.
int hide_stand_ins(const fs::path& folder);

} // namespace flagcost::shim
