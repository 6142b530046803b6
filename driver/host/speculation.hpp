#pragma once

#include "support/process.hpp"

// Run-time settings: the mitigations that the kernel switches on for a single process.
namespace flagcost {

// The names of all settings, "ssbd" and "stibp".
const Strings& setting_names();

// The calls that switch these settings on, for Command::prctl_calls.
std::vector<PrctlCall> speculation_controls(const Strings& settings);

// Tries each setting on a child process and reads that process's status. Returns why the settings
// cannot be measured on this machine, or nothing if each is off by default and can be switched on.
std::optional<std::string> why_settings_unsupported(const Strings& settings);

} // namespace flagcost
