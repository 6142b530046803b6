#pragma once

#include "base/support/trace_log.hpp"
#include "build/builder/toolchain.hpp"

// Profiles for profile-guided optimisation, as gcc and clang write and read them.
namespace flagcost::build {

// The flag by which a variant asks for a profile.
constexpr const char* profile_flag = "-fprofile-use";

// Both replace that flag. Builds with the first write a profile to the folder when they run, and
// those with the second are optimised by it.
Flags writing_profile(Flags flags, const fs::path& folder);
Flags reading_profile(Flags flags, const fs::path& folder);

// The command that turns what runs have left in the folder into a profile. gcc needs none.
Strings merge_command(const Toolchain& toolchain, const fs::path& folder);

// Runs that command, and returns why there is no profile.
std::optional<std::string> finish_profile(const Toolchain& toolchain, const fs::path& folder);

// `uses` are those of the build that was to read the profile.
std::optional<std::string> why_profile_unused(const FileUses& uses, const fs::path& folder);

} // namespace flagcost::build
