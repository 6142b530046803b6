#pragma once

#include "study/verify.hpp"

// Which of a build's files went through the shim, and so got the flags.
namespace flagcost::study {

bool compiled_anything(const build::Build& build);

// The loaded programs that no command of the shim wrote, under their name or another.
std::vector<fs::path> foreign_programs(const Observed& observed);

// The objects that lie in the tree or were linked, alone or from one of the tree's archives, and
// that the shim did not compile.
Strings foreign_objects(const build::Build& build);

} // namespace flagcost::study
