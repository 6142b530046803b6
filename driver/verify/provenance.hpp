#pragma once

#include "verify/evidence.hpp"

// Tells which files of a build went through the shim, and so got the flags.
namespace flagcost::verify {

// Whether the shim saw any compilation besides a build system's tests of the compiler.
bool compiled_anything(const build::Build& build);

// Lists the used programs that no command of the shim wrote, under their own name or another.
std::vector<fs::path> programs_without_flags(const Evidence& evidence);

// Lists the object files that the shim did not compile, among those that lie in the tree, are
// members of its archives, or were linked.
Strings objects_without_flags(const build::Build& build);

} // namespace flagcost::verify
