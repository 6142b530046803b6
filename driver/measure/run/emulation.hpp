#pragma once

#include "measure/run/executor.hpp"

// Runs builds for AArch64 under qemu-user, to check their output. Such runs are never timed.
namespace flagcost::run {

constexpr std::string_view emulator = "qemu-aarch64";

// Whether a build is for AArch64. If that `is_expected`, one such program shows it. Otherwise most
// must be, since a native build may hold a few as data.
bool needs_emulator(const std::vector<fs::path>& programs, bool is_expected);

// Fills `copy` with the tree, in which each executable for AArch64 is a script that starts the
// original under the emulator. So any command works as it is, with no change to the system.
void copy_for_emulator(const fs::path& tree, const fs::path& copy);

// Returns a program for another processor that a run has started, which the kernel can hand to an
// emulator without a word, or that it has opened while an emulator was at work.
std::optional<fs::path> emulated_program(const Usage& used);

} // namespace flagcost::run
