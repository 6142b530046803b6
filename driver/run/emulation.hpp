#pragma once

#include "support/files.hpp"

// Runs builds for AArch64 under qemu-user, to check their output. Such runs are never timed.
namespace flagcost::run {

constexpr std::string_view emulator = "qemu-aarch64";

// Whether most of a build's programs are for AArch64. The others may be tools of the build.
bool needs_emulator(const std::vector<fs::path>& programs);

// Fills `copy` with the tree, in which each executable for AArch64 is a script that starts the
// original under the emulator. So any command works as it is, with no change to the system.
void copy_for_emulator(const fs::path& tree, const fs::path& copy);

} // namespace flagcost::run
