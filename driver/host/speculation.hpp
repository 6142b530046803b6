#pragma once

#include "support/text.hpp"

// The mitigations that the kernel switches on for single processes.
namespace flagcost {

// "ssbd" and "stibp".
const Strings& setting_names();

// For Command::speculation_off.
unsigned speculation_controls(const Strings& settings);

// Tries the settings on a child process and reads its status. Returns why they cannot be measured
// here, or nothing if they take effect and are off otherwise.
std::string why_settings_unsupported(const Strings& settings);

} // namespace flagcost
