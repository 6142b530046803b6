#include "measure/verify/build_options.hpp"

#include "base/recipe/options.hpp"
#include "build/shim/command_line.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

using OptionsInForce = std::map<std::string, std::string>;

bool compiles_c_or_cxx(const shim::Invocation& command) {
  return std::ranges::count(shim::CommandLine(command.arguments).arguments(),
                            shim::InputKind::c_or_cxx, &shim::Argument::input) > 0;
}

bool links(const shim::Invocation& command) {
  return command.kind != shim::Invocation::Kind::compile;
}

// The options of each command of one kind, without a build system's tests of the compiler.
std::vector<OptionsInForce> options_of(const build::Build& build,
                                       bool (*is_wanted)(const shim::Invocation&)) {
  std::vector<OptionsInForce> all;
  for (const auto& command : build.log) {
    if (std::ranges::none_of(command.sources, is_compiler_check) &&
        std::ranges::none_of(command.outputs, is_compiler_check) && is_wanted(command)) {
      all.push_back(recipe::options_in_force(command.arguments));
    }
  }
  return all;
}

// A part of -fhardened is dropped if an option for the same thing is in force, unless that is one
// of those that do as much.
struct HardenedPart {
  std::string name;
  std::string key; // in OptionsInForce
  Strings as_good;
};

// Describes each loss like "-fcf-protection=full to -fcf-protection=none".
Strings losses_in(const OptionsInForce& options) {
  static const std::vector<HardenedPart> parts{
      {"-fstack-protector-strong",
       "-fstack-protector",
       {"-fstack-protector-strong", "-fstack-protector-all"}},
      {"-fstack-clash-protection", "-fstack-check", {"-fstack-check=no", "-fno-stack-check"}},
      {"-fcf-protection=full", "-fcf-protection", {"-fcf-protection", "-fcf-protection=full"}},
      {"-ftrivial-auto-var-init=zero", "-ftrivial-auto-var-init", {"-ftrivial-auto-var-init=zero"}},
      {"-fPIE", "-fPIE", {"-fPIE", "-fpie", "-fPIC", "-fpic"}},
      {"_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE", {"-D_FORTIFY_SOURCE=3"}},
      {"_GLIBCXX_ASSERTIONS",
       "-D_GLIBCXX_ASSERTIONS",
       {"-D_GLIBCXX_ASSERTIONS", "-D_GLIBCXX_ASSERTIONS=1"}}};
  Strings losses;
  for (const auto& [name, key, as_good] : parts) {
    if (options.contains(key) && !contains(as_good, options.at(key))) {
      losses.push_back(fmt::format("{} to {}", name, options.at(key)));
    }
  }
  if (!options.contains("-O") || options.at("-O") == "-O0") {
    losses.emplace_back("_FORTIFY_SOURCE to the lack of optimisation");
  }
  return losses;
}

} // namespace

std::vector<OwnFlag> own_hardening_flags(const build::Build& build, const Flags& added,
                                         const recipe::Implications& implications) {
  std::vector<OwnFlag> found;
  for (const bool of_linker : {false, true}) {
    const auto commands = options_of(build, of_linker ? links : compiles_c_or_cxx);
    std::map<std::string, std::size_t> uses;
    for (const auto& options : commands) {
      for (const auto& option : std::views::values(options)) {
        if (implications.contains(option) &&
            of_linker == (option.starts_with("-Wl,") || option == "-pie")) {
          ++uses[option];
        }
      }
    }
    for (const auto& [option, count] : uses) {
      if (!contains(recipe::single_options(added.all()), option)) {
        found.push_back({option, implications.at(option),
                         static_cast<double>(count) / static_cast<double>(commands.size())});
      }
    }
  }
  return found;
}

std::optional<DroppedParts> parts_dropped_from_fhardened(const build::Build& build) {
  const auto compilations = options_of(build, [](const shim::Invocation& command) {
    return contains(command.arguments, "-fhardened") && compiles_c_or_cxx(command);
  });
  Strings losses;
  std::size_t count = 0;
  for (const auto& options : compilations) {
    const Strings own = losses_in(options);
    append_new(losses, own);
    count += own.empty() ? 0U : 1U;
  }
  if (count == 0) {
    return std::nullopt;
  }
  return DroppedParts{
      fmt::format("gcc lets other flags win over -fhardened, which in {} of {} lost {}", count,
                  counted(compilations.size(), "compilation"), join(losses, ", ")),
      2 * count >= compilations.size()};
}

} // namespace flagcost::verify
