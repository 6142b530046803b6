#pragma once

#include "support/files.hpp"

// A manifest records the files of a finished build. The build is reused only while they are
// unchanged.
namespace flagcost::build {

// Lists the size and time of every file in `tree`, and of the `inputs` from outside it, and
// the hash of every program.
void write_manifest(const fs::path& manifest, const fs::path& tree,
                    const std::vector<fs::path>& inputs);

// Removes what runs have added to the tree. Returns false if a listed file is gone or has changed.
bool restore_from_manifest(const fs::path& manifest, const fs::path& tree);

} // namespace flagcost::build
