// The compiler shim. A build calls it under the name of a compiler. It adds the variant's flags,
// runs the real compiler or reuses what another build compiled, and logs the command. The
// compiler in turn calls it under the name of a linker.

#include "base/support/environment.hpp"
#include "base/support/installation.hpp"
#include "base/support/lookups_protocol.hpp"
#include "build/shim/compiler_name.hpp"
#include "build/shim/links.hpp"
#include "build/shim/real_compiler.hpp"
#include "build/shim/rewrite.hpp"
#include "build/shim/sharing.hpp"
#include "libexec/shim/rustc.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace flagcost::shim {
namespace {

// The link through which the shim was started.
struct StandIn {
  fs::path folder; // the folder that `install` filled
  std::string name;
  CompilerName meaning;
};

// Finds the stand-in from the path alone, since a build may clear the environment. It follows any
// links that the build has made to the stand-in.
StandIn find_stand_in(const fs::path& started_as) {
  for (fs::path path = fs::absolute(started_as); fs::is_symlink(path);
       path = path.parent_path() / fs::read_symlink(path)) {
    const fs::path folder = fs::canonical(path.parent_path()).parent_path();
    const std::string name = path.filename();
    const auto meaning = parse_compiler_name(name);
    if ((meaning || is_rust_tool_name(name)) && is_installed(folder)) {
      return {folder, name, meaning.value_or(CompilerName())};
    }
  }
  fail("{} stands in for a compiler during a flagcost build, and cannot be run by itself",
       started_as.string());
}

std::vector<fs::path> absolute_files(const Strings& files, const fs::path& directory) {
  std::vector<fs::path> paths;
  for (const auto& file : files) {
    if (file == "-") {
      continue;
    }
    // Dropping "link/.." would name another file.
    const fs::path path = directory / file;
    const fs::path normal = path.lexically_normal();
    std::error_code ignored;
    paths.push_back(path == normal || fs::equivalent(path, normal, ignored) ? normal : path);
  }
  return paths;
}

Invocation invocation_of(const CommandLine& line, const Compiler& compiler, const Strings& words,
                         Invocation::Reuse reuse) {
  Invocation invocation{
      .reuse = reuse, .directory = fs::current_path(), .arguments = {compiler.path}};
  if (line.action() == Action::link) {
    invocation.kind =
        line.sources().empty() ? Invocation::Kind::link : Invocation::Kind::compile_and_link;
  }
  append(invocation.arguments, words);
  invocation.sources = absolute_files(line.sources(), invocation.directory);
  invocation.outputs = absolute_files(line.outputs(), invocation.directory);
  return invocation;
}

// It goes last, because libraries such as fakeroot's pass their calls on to the next one, and this
// one does not. LD_PRELOAD cannot hold a space or a colon, so such a path gives way to that of a
// descriptor, which the caller keeps open.
Descriptor preload_lookups_library() {
  std::string library = own_program().replace_filename(lookups::library);
  Descriptor file = open_file(library, O_RDONLY);
  if (library.find_first_of(" :") != std::string::npos) {
    library = fmt::format("/proc/{}/fd/{}", getpid(), file.get());
  }
  setenv("LD_PRELOAD", join(distinct({environment_variable("LD_PRELOAD"), library}), ":").c_str(),
         1);
  return file;
}

int run_with_flags(const CommandLine& line, const Compiler& compiler,
                   const Configuration& configuration, const fs::path& folder) {
  const Strings words = rewrite(line, compiler, configuration);
  const Strings for_linker = intercept_linker(folder, line, compiler);
  const Sharing sharing = build_once(CommandLine(words), compiler, configuration);
  const Invocation invocation = invocation_of(line, compiler, words, sharing.reuse);
  std::string diagnostics = sharing.diagnostics;
  int status = 0;
  if (sharing.obstacle) {
    // In `cc -E a.c | cc -x c -`, the reader could take the slot that the writer waits for.
    const auto slot = line.reads_standard_input() ? std::nullopt : take_slot(configuration);
    const Descriptor memory(memfd_create("diagnostics", MFD_CLOEXEC));
    const fs::path errors = fmt::format("/proc/self/fd/{}", memory.get());
    Strings all = for_linker;
    append(all, words);
    status = run_compiler(compiler.path, all, {}, errors);
    diagnostics = read_file(errors);
  }
  if (!diagnostics.empty()) {
    std::fwrite(diagnostics.data(), 1, diagnostics.size(), stderr);
    append_messages(folder, {invocation.directory, invocation.sources, diagnostics, status != 0});
  }
  if (status == 0 && line.action() != Action::preprocess) {
    append_to_log(folder, invocation, sharing.obstacle);
  }
  return pass_on_status(status);
}

int run_shim(const fs::path& path, const Strings& arguments) {
  if (const std::string name = path.filename(); is_linker_name(name)) {
    return pass_on_status(
        link_and_keep(fs::canonical(path.parent_path()).parent_path(), name, arguments));
  }
  const StandIn stand_in = find_stand_in(path);
  if (is_rust_tool_name(stand_in.name)) {
    return run_rust_tool(stand_in.folder, stand_in.name, arguments);
  }
  if (hide_stand_ins(stand_in.folder) > 0) {
    exec_program(stand_in.name, arguments);
  }
  const Configuration configuration = load_configuration(stand_in.folder);
  const Compiler& compiler = stand_in.meaning.is_cxx ? configuration.cxx : configuration.c;
  Strings words = arguments;
  if (!stand_in.meaning.implied_option.empty()) {
    words.emplace(words.begin(), stand_in.meaning.implied_option);
  }
  const CommandLine line(expand_responses(words));
  if (is_for_other_target(line, compiler, configuration)) {
    // Only clang has other targets, so a build that asks cc for one means the study's compiler.
    const bool is_named =
        stand_in.meaning.stem.starts_with("clang") && !find_programs(stand_in.name).empty();
    exec_program(is_named || !compiler.is_clang() ? fs::path(stand_in.name) : compiler.path, words);
  }
  if (compiler.path.empty()) {
    fail("the build calls {}, but there is no C++ compiler to go with {}; install one",
         stand_in.name, configuration.c.path.string());
  }
  if (line.action() == Action::query) {
    exec_program(compiler.path, words);
  }
  const Descriptor library = preload_lookups_library();
  return run_with_flags(line, compiler, configuration, stand_in.folder);
}

} // namespace
} // namespace flagcost::shim

int main(int argc, char** argv) {
  try {
    // This is the path that was given to execve. After a search of PATH, argv[0] is only a name.
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    return flagcost::shim::run_shim(path, {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "flagcost-shim: error: %s\n", error.what());
    return 1;
  }
}
