#pragma once

#include "support/files.hpp"

// What a finished build looked like, so that it is reused only while it still does.
namespace flagcost::build {

// Lists the size and time of every file in `tree`, and of the `inputs` from outside it, and
// the hash of every program.
void write_manifest(const fs::path& manifest, const fs::path& tree,
                    const std::vector<fs::path>& inputs);

// Removes what runs have added to the tree. False if a listed file is gone or has changed.
bool restore_from_manifest(const fs::path& manifest, const fs::path& tree);

} // namespace flagcost::build
