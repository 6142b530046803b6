// The shim as a stand-in for rustc and rustdoc. It starts the one that the build has asked for, so
// a project's choice of toolchain stays, and adds the variant's flags after the project's own.

#include "libexec/shim/rustc.hpp"

#include "base/support/environment.hpp"
#include "base/support/hash.hpp"
#include "build/shim/real_compiler.hpp"

#include <cstdlib>

namespace flagcost::shim {
namespace {

// A stable rustc takes unstable options only with this variable.
constexpr const char* bootstrap_variable = "RUSTC_BOOTSTRAP";

fs::path real_tool(const fs::path& folder, const fs::path& name) {
  for (const fs::path& path : find_programs(name)) {
    if (std::error_code absent;
        !fs::equivalent(path.parent_path(), stand_in_folder(folder), absent)) {
      return path;
    }
  }
  if (name.has_parent_path()) { // the build has kept the path of the stand-in
    return real_tool(folder, name.filename());
  }
  fail("cannot find {}; install it", name.string());
}

// Each question is asked once in a build. rustup chooses its toolchain by a variable.
RustCompiler describe(const fs::path& compiler, const fs::path& folder) {
  const auto answer_to = [&](const std::string& option) {
    const fs::path answer =
        folder / "answers" /
        sha256_of_fields({compiler, environment_variable("RUSTUP_TOOLCHAIN"), option});
    if (!fs::exists(answer)) {
      const TemporaryFolder work(folder);
      if (run_compiler("/usr/bin/env", {fmt::format("{}=1", bootstrap_variable), compiler, option},
                       work / "answer") != 0) {
        fail("{} {} failed", compiler.string(), option);
      }
      write_file(answer, read_file(work / "answer"));
    }
    return read_file(answer);
  };
  return {std::string(trim(answer_to("-V"))), answer_to("-Chelp"), answer_to("-Zhelp")};
}

// A crate may try unstable features of the language, and use them if it can. They stay locked, so
// that every variant compiles the same source.
void unlock_unstable_options(Strings& words, const RustCompiler& compiler) {
  if (!compiler.is_nightly() && environment_variable(bootstrap_variable).empty()) {
    words.emplace_back("-Zallow-features=");
  }
  setenv(bootstrap_variable, "1", 1);
}

// What every variant gets beside its own flags.
Strings common_flags(const RustCommand& command, const Configuration& configuration,
                     bool is_rustdoc) {
  Strings flags;
  for (const auto& folder : is_rustdoc ? Strings() : configuration.build_folders) {
    flags.insert(flags.begin(), "--remap-path-prefix=" + folder + "=."); // the last wins
  }
  if (!configuration.rust_sysroot.empty()) {
    flags.push_back("--sysroot=" + configuration.rust_sysroot.string());
  }
  if (contains(configuration.compile_flags, line_tables_flag)) {
    flags.emplace_back("-Cstrip=none");
    append(flags, command.has_lines() ? Strings() : Strings{"-Cdebuginfo=1"});
  } else if (command.strips_symbols()) {
    // Under LTO, the audit needs the names to tell the standard library's code from the program's.
    flags.emplace_back("-Cstrip=debuginfo");
  }
  return flags;
}

// Cargo does not know of the flags. So in a folder that builds share, it would take one variant's
// crates for those of another, or for the user's own.
void require_own_folder(const fs::path& output, const fs::path& shim_folder) {
  if (!output.empty() && !is_within(fs::weakly_canonical(output), shim_folder.parent_path())) {
    fail("Cargo would write to {}, where the variants would mix; add --target-dir target to its "
         "commands",
         output.string());
  }
}

} // namespace

int run_rust_tool(const fs::path& folder, const std::string& name, Strings arguments) {
  if (name == rustc_wrapper && arguments.empty()) {
    fail("{} needs a compiler as its first argument", name);
  }
  const fs::path tool = real_tool(folder, name == rustc_wrapper ? arguments.front() : name);
  arguments.erase(arguments.begin(), arguments.begin() + (name == rustc_wrapper ? 1 : 0));
  const RustCommand command(arguments);
  const bool is_rustdoc = name == "rustdoc"; // it compiles the examples that it is to test
  if (name == rustc_wrapper) {
    require_own_folder(command.output_folder(), folder);
  }
  if (!command.is_for_programs() || (is_rustdoc && !command.has("--test")) ||
      std::getenv(below_rustc_variable) || std::getenv(depth_variable)) {
    hide_stand_ins(folder);
    exec_program(tool, arguments);
  }
  const Configuration configuration = load_configuration(folder);
  const auto slot = take_slot(configuration);
  setenv(below_rustc_variable, "1", 1);
  const RustCompiler compiler = describe(is_rustdoc ? tool.parent_path() / "rustc" : tool, folder);
  RustCall call = command.record();
  call.compiler = compiler.version;
  try {
    call.flags = compiler.spell(configuration.rust_flags);
  } catch (const Error& error) {
    refuse_for_rustc(folder, error.what());
  }
  append(arguments, common_flags(command, configuration, is_rustdoc));
  append(arguments, call.flags);
  if (std::ranges::any_of(call.flags, [](auto& flag) { return flag.starts_with("-Z"); })) {
    unlock_unstable_options(arguments, compiler);
  }
  call.has_lines = RustCommand(arguments).has_lines();
  const int status = run_program(tool, arguments);
  if (status == 0) {
    append_to_log(folder, call);
  }
  return pass_on_status(status);
}

} // namespace flagcost::shim
