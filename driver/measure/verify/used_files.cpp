#include "base/support/environment.hpp"
#include "base/support/hash.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

// Finds a built program in whose place the run calls the system's, by its bare name or by its path
// in a system folder.
std::optional<fs::path> shadowed_program(const Evidence& evidence) {
  std::string script = evidence.workload.run.script + "\n" + evidence.workload.run.server.start;
  std::ranges::replace_if(script, [](char c) { return contains(";|&(`", {&c, 1}); }, '\n');
  for (const auto& command : lines(replace_all(script, "exec ", ""))) {
    const fs::path called = split(trim(command), ' ').front();
    const auto is_named = [&](const fs::path& program) {
      return program.filename() == (called.is_absolute() ? called.filename() : called);
    };
    const auto built = std::ranges::find_if(evidence.programs, is_named);
    if (built != evidence.programs.end() && std::ranges::none_of(evidence.used.opened, is_named) &&
        !find_programs(called.string()).empty()) {
      return evidence.short_name(*built);
    }
  }
  return std::nullopt;
}

// Finds a file outside the build that the run loaded in place of a different one that the build
// installed.
std::optional<fs::path> substituted_file(const Evidence& evidence) {
  // libz.so.1.2 can be loaded in place of libz.so.1.3, so only the major version is kept.
  const auto family_of = [](const fs::path& file) {
    const std::string name = file.filename().string();
    const auto version = name.find(".so.");
    return version == std::string::npos ? name : name.substr(0, name.find('.', version + 4));
  };
  if (evidence.workload.build.installed_in.empty()) {
    return std::nullopt;
  }
  const fs::path root = evidence.build.tree / evidence.workload.build.installed_in;
  for (const auto& file : evidence.used.loaded) {
    for (const auto& own : evidence.programs) {
      if (family_of(own) == family_of(file) && is_within(own, root) &&
          !is_within(file, evidence.build.tree) && sha256_of_file(own) != sha256_of_file(file)) {
        return file;
      }
    }
  }
  return std::nullopt;
}

} // namespace

Strings describe_inputs(const Evidence& evidence) {
  const RunSteps& run = evidence.workload.run;
  Strings inputs;
  for (const fs::path& file : evidence.read_files) {
    const std::string name = file.filename();
    if (std::error_code gone; is_within(file, run.recipe_folder) && contains(run.script, name) &&
                              !is_within(file, evidence.build.tree) &&
                              std::ranges::count(evidence.used.loaded, file) == 0 &&
                              fs::is_regular_file(file, gone)) {
      inputs.push_back(fmt::format("{} ({}, SHA-256 {:.12})", name,
                                   counted(fs::file_size(file), "byte"), sha256_of_file(file)));
    }
  }
  return inputs;
}

std::optional<std::string> why_build_unused(const Evidence& evidence,
                                            const Strings& other_libraries) {
  if (!evidence.workload.is_run()) {
    if (evidence.used.opened.empty()) {
      return "its packages hold no program or shared library to audit";
    }
    return std::nullopt;
  }
  // Its own time would dilute the cost, and it may compile again in any later run.
  if (!evidence.build.crates.empty() && !evidence.is_of_tests &&
      std::ranges::any_of(evidence.used.started, [&](const fs::path& program) {
        return (program.filename() == "cargo" || program.filename() == "rustup") &&
               !is_within(program, evidence.build.tree);
      })) {
    return "the run starts Cargo, which may compile without the flags; call the program itself, as "
           "target/release/NAME";
  }
  if (!evidence.used.replaced_code.empty()) {
    return fmt::format("the run makes {} again, and only the build gets the flags; leave all "
                       "compiling to the build",
                       evidence.short_name(evidence.used.replaced_code.front()));
  }
  if (const auto substitute = substituted_file(evidence)) {
    return fmt::format("the run loaded {} and not this build's own; call programs by their bare "
                       "names, and link without an RPATH (-Wl,--enable-new-dtags)",
                       substitute->string());
  }
  if (evidence.used.opened.empty()) {
    return evidence.workload.build.installed_in.empty()
               ? "the run used no program or library that the build made; call it as ./program or "
                 "\"$BUILD/program\", or set LD_LIBRARY_PATH for a library"
               : "the run used no program or library of this build; call one by its bare name, or "
                 "run a program that is linked dynamically to one";
  }
  for (const auto& library : other_libraries) {
    if (provides(evidence.programs, library)) {
      return fmt::format(
          "the run loaded another copy of {} than the rebuilt one; set LD_LIBRARY_PATH in the run "
          "command, and link without an RPATH (-Wl,--enable-new-dtags)",
          library);
    }
  }
  if (const auto program = shadowed_program(evidence)) {
    return fmt::format("the run calls the system's {0} and not the rebuilt one; call it as ./{1} "
                       "or \"$BUILD/{1}\"",
                       program->filename().string(), program->string());
  }
  return std::nullopt;
}

} // namespace flagcost::verify
