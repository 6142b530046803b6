#include "build/shim/real_compiler.hpp"

#include "base/support/environment.hpp"
#include "build/shim/command_line.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

namespace flagcost::shim {
namespace {

// A longer command goes through a response file. The kernel allows at least 128 KiB for the
// arguments and the environment together.
constexpr std::size_t longest_command = 100'000;

volatile std::sig_atomic_t running_compiler = 0;

void raise_unhandled(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void forward_signal(int number) {
  if (running_compiler > 0) {
    kill(running_compiler, number);
  }
  raise_unhandled(number);
}

void forward_signals() {
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(number, forward_signal) == SIG_IGN) {
      std::signal(number, SIG_IGN);
    }
  }
  std::signal(SIGCHLD, SIG_DFL); // if ignored, there would be no status to wait for
}

std::vector<char*> argument_vector(const fs::path& program, const Strings& arguments) {
  std::vector<char*> pointers{const_cast<char*>(program.c_str())};
  for (const auto& argument : arguments) {
    pointers.push_back(const_cast<char*>(argument.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

} // namespace

std::optional<FileLock> take_slot(const Configuration& configuration) {
  if (std::getenv(below_rustc_variable)) {
    return std::nullopt;
  }
  return FileLock::acquire_one_of(configuration.slots_folder / "slots", configuration.jobs);
}

void remove_from_search_path(const char* variable, const fs::path& folder) {
  Strings folders = split(environment_variable(variable), ':');
  std::erase_if(folders, [&](const std::string& entry) {
    std::error_code absent;
    return fs::equivalent(entry, folder, absent);
  });
  const std::string rest = join(folders, ":");
  rest.empty() ? unsetenv(variable) : setenv(variable, rest.c_str(), 1);
}

int hide_stand_ins(const fs::path& folder) {
  remove_from_search_path("PATH", stand_in_folder(folder));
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

int run_compiler(const fs::path& compiler, const Strings& arguments, const fs::path& out,
                 const fs::path& err) {
  if (join(arguments, " ").size() <= longest_command) {
    return run_program(compiler, arguments, out, err);
  }
  const TemporaryFolder folder;
  write_file(folder / "arguments", join_response(arguments));
  return run_program(compiler, {"@" + (folder / "arguments").string()}, out, err);
}

int run_program(const fs::path& program, const Strings& arguments, const fs::path& out,
                const fs::path& err) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [stream, file] : {std::pair{STDOUT_FILENO, &out}, {STDERR_FILENO, &err}}) {
    if (!file->empty()) {
      posix_spawn_file_actions_addopen(&actions, stream, file->c_str(),
                                       O_WRONLY | O_CREAT | O_TRUNC, 0666);
    }
  }
  forward_signals();
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, nullptr,
                                argument_vector(program, arguments).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail("cannot start {}: {}", program.string(), std::strerror(error));
  }
  running_compiler = child;
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) {
    fail("cannot wait for {}: {}", program.string(), std::strerror(errno));
  }
  running_compiler = 0;
  return status;
}

void exec_program(const fs::path& program, const Strings& arguments) {
  execvp(program.c_str(), argument_vector(program, arguments).data());
  fail("cannot start {}: {}", program.string(), std::strerror(errno));
}

int pass_on_status(int status) {
  if (WIFSIGNALED(status)) {
    raise_unhandled(WTERMSIG(status));
    return 128 + WTERMSIG(status);
  }
  return WEXITSTATUS(status);
}

} // namespace flagcost::shim
