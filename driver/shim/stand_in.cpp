#include "shim/stand_in.hpp"

#include "shim/build_once.hpp"
#include "shim/child.hpp"
#include "shim/compiler_name.hpp"
#include "shim/log.hpp"
#include "shim/response_file.hpp"
#include "shim/rewrite.hpp"
#include "shim/slots.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <cstdlib>

namespace flagcost::shim {
namespace {

struct Identity {
  fs::path folder;
  std::string name;
  CompilerName meaning;
};

// Goes by the path, since builds may clear the environment, and through links that they make.
Identity find_identity(const fs::path& started_as) {
  for (fs::path path = fs::absolute(started_as); fs::is_symlink(path);
       path = path.parent_path() / fs::read_symlink(path)) {
    const fs::path folder = fs::canonical(path.parent_path()).parent_path();
    const std::string name = path.filename();
    if (const auto meaning = parse_compiler_name(name); meaning && is_installed(folder)) {
      return {folder, name, *meaning};
    }
  }
  fail("{} stands in for a compiler during a flagcost build, and cannot be run by itself",
       started_as.string());
}

// Keeps whatever the real compiler starts from coming back here. Returns the number of outer shims.
int step_aside(const fs::path& folder) {
  if (const char* search_path = std::getenv("PATH")) {
    Strings folders = split(search_path, ':');
    std::erase_if(folders, [bin = stand_in_folder(folder)](const std::string& entry) {
      std::error_code ignored;
      return fs::equivalent(entry, bin, ignored);
    });
    setenv("PATH", join(folders, ":").c_str(), 1);
  }
  const char* outer = std::getenv(depth_variable);
  const int depth = outer ? std::atoi(outer) : 0;
  constexpr int deepest = 8;
  if (depth >= deepest) {
    fail("the compiler keeps calling the shim in {}; give flagcost the compiler itself and not "
         "its wrapper",
         folder.string());
  }
  setenv(depth_variable, std::to_string(depth + 1).c_str(), 1);
  return depth;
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
                         const Sharing& sharing) {
  Invocation invocation{.reuse = sharing.reuse,
                        .directory = fs::current_path(),
                        .arguments = {compiler.path},
                        .obstacle = std::string(name_of(sharing.obstacle))};
  if (line.action() == Action::link) {
    invocation.kind =
        line.sources().empty() ? Invocation::Kind::link : Invocation::Kind::compile_and_link;
  }
  append(invocation.arguments, words);
  invocation.sources = absolute_files(line.sources(), invocation.directory);
  invocation.outputs = absolute_files(line.outputs(), invocation.directory);
  return invocation;
}

int run_with_flags(const CommandLine& line, const Compiler& compiler,
                   const Configuration& configuration) {
  const Strings words = rewrite(line, compiler, configuration);
  const Sharing sharing = build_once(CommandLine(words), compiler, configuration);
  if (sharing.obstacle != Obstacle::none) {
    // In `cc -E a.c | cc -x c -`, the reader could take the slot that the writer waits for.
    const auto slot = line.reads_standard_input() ? std::nullopt : take_slot(configuration);
    if (const int status = run_compiler(compiler.path, words); status != 0) {
      return pass_on_status(status);
    }
  }
  if (line.action() != Action::preprocess) {
    append_to_log(configuration.folder, invocation_of(line, compiler, words, sharing));
  }
  return 0;
}

} // namespace

int stand_in(const fs::path& path, const Strings& arguments) {
  const Identity identity = find_identity(path);
  if (step_aside(identity.folder) > 0) {
    become(identity.name, arguments);
  }
  const Configuration configuration = load_configuration(identity.folder);
  const Compiler& compiler = identity.meaning.is_cxx ? configuration.cxx : configuration.c;
  if (compiler.path.empty()) {
    fail("the build calls {}, but there is no C++ compiler to go with {}; install one",
         identity.name, configuration.c.path.string());
  }
  Strings words = arguments;
  if (!identity.meaning.implied_option.empty()) {
    words.emplace(words.begin(), identity.meaning.implied_option);
  }
  const CommandLine line(expand_responses(words));
  if (line.action() == Action::query) {
    become(compiler.path, words);
  }
  return run_with_flags(line, compiler, configuration);
}

} // namespace flagcost::shim
