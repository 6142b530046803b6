#include "build/builder/profile.hpp"

namespace flagcost::build {

Flags writing_profile(Flags flags, const fs::path& folder) {
  std::ranges::replace(flags.compile, profile_flag, "-fprofile-generate=" + folder.string());
  return flags;
}

Flags reading_profile(Flags flags, const fs::path& folder) {
  std::ranges::replace(flags.compile, profile_flag, "-fprofile-use=" + folder.string());
  return flags;
}

Strings merge_command(const Toolchain& toolchain, const fs::path& folder) {
  if (toolchain.identity().dialect.family != "clang") {
    return {};
  }
  const auto& tools = toolchain.identity().llvm_tools;
  const std::string name = "llvm-profdata";
  return {tools.contains(name) ? tools.at(name).string() : name, "merge", "-o",
          folder / "default.profdata", folder};
}

std::optional<std::string> finish_profile(const Toolchain& toolchain, const fs::path& folder) {
  if (!fs::exists(folder) || std::ranges::all_of(files_below(folder), [](const fs::path& file) {
        return fs::file_size(file) == 0;
      })) {
    return "the training run left no profile; a program writes it when it ends through exit() or "
           "by returning from main";
  }
  if (const Strings command = merge_command(toolchain, folder); !command.empty()) {
    if (const Captured merged = capture({.arguments = command}); !merged.ok()) {
      return fmt::format("{} {}: {}; it comes with the package llvm-{}", command.front(),
                         describe(merged.outcome), error_excerpt(merged.err),
                         toolchain.identity().dialect.major_version);
    }
  }
  return std::nullopt;
}

std::optional<std::string> why_profile_unused(const FileUses& uses, const fs::path& folder) {
  if (std::ranges::any_of(files_below(folder), [&](const fs::path& file) {
        return uses.contains(file) && uses.at(file).has(Access::read);
      })) {
    return std::nullopt;
  }
  return "the compiler found no profile; gcc looks it up by the path of each object file, which "
         "must be the same in every build";
}

} // namespace flagcost::build
