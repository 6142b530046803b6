#include "base/support/process.hpp"

#include "base/support/installation.hpp"
#include "base/support/interrupt.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace flagcost {
namespace {

Strings child_environment(Environment changes) {
  changes.insert({{"LC_ALL", "C"}, {"LANGUAGE", std::nullopt}});
  Strings entries;
  for (char** entry = environ; *entry; ++entry) {
    if (!changes.contains({*entry, std::strcspn(*entry, "=")})) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : changes) {
    if (value) {
      entries.push_back(name + "=" + *value);
    }
  }
  return entries;
}

// The list that exec takes, which ends with null.
std::vector<char*> pointers_to(Strings& texts) {
  std::vector<char*> pointers = transformed(texts, [](std::string& text) { return text.data(); });
  pointers.push_back(nullptr);
  return pointers;
}

launcher::LaunchRequest request_for(const Command& command) {
  launcher::LaunchRequest request{.timeout_seconds = command.timeout_seconds,
                                  .output_limit = command.output_limit,
                                  .start_paused = command.start_paused};
  for (const int cpu : command.cpus) {
    CPU_SET(static_cast<std::size_t>(cpu), &request.cpus);
  }
  for (std::size_t i = 0; i < command.prctl_calls.size(); ++i) {
    request.prctl_calls.at(i) = command.prctl_calls[i];
  }
  return request;
}

int start_launcher(const Command& command, const Descriptor& socket) {
  constexpr int appending = O_WRONLY | O_CREAT | O_APPEND;
  const Descriptor out = open_file(command.stdout_file, appending);
  const Descriptor err = open_file(command.stderr_file, appending);
  const Descriptor folder = open_file(command.folder.empty() ? "." : command.folder, O_PATH);
  static const std::string program = helper_program("flagcost-launcher").string();

  Strings arguments{program};
  append(arguments, command.arguments);
  Strings environment = child_environment(command.environment);

  // Unlike fork, this takes no longer when flagcost has much memory in use.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addfchdir_np(&actions, folder.get());
  posix_spawn_file_actions_adddup2(&actions, socket.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, nullptr,
                                pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail("cannot start {}: {}", program, std::strerror(error));
  }
  return child;
}

std::string signal_name(int number) {
  const char* name = sigabbrev_np(number);
  return name ? fmt::format("SIG{}", name) : fmt::format("signal {}", number);
}

template <typename Message>
bool receive(const Descriptor& socket, Message& message) {
  return recv(socket.get(), &message, sizeof message, MSG_WAITALL) == sizeof message;
}

} // namespace

Process::Process(const Command& command) {
  throw_if_interrupted();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail("cannot start {}: {}", command.arguments.at(0), std::strerror(errno));
  }
  _socket = Descriptor(ends[0]);
  const launcher::LaunchRequest request = request_for(command);
  send(_socket.get(), &request, sizeof request, MSG_NOSIGNAL);
  _launcher = start_launcher(command, Descriptor(ends[1]));
  receive(_socket, _group);
}

Process::~Process() {
  shutdown(_socket.get(), SHUT_RDWR);
  waitpid(_launcher, nullptr, 0);
}

std::optional<Outcome> Process::wait_for(std::chrono::microseconds time, const Descriptor& other) {
  if (!_outcome) {
    const timespec limit{time.count() / 1'000'000, time.count() % 1'000'000 * 1000};
    std::array<pollfd, 2> watched{{{_socket.get(), POLLIN, 0}, {other.get(), POLLIN, 0}}};
    const bool ready =
        ppoll(watched.data(), watched.size(), &limit, nullptr) > 0 && watched[0].revents != 0;
    throw_if_interrupted();
    if (ready) {
      Outcome outcome;
      _outcome = receive(_socket, outcome) ? outcome : Outcome{.ending = Ending::cancelled};
    }
  }
  return _outcome;
}

Outcome Process::wait() {
  // This waits in slices, because an interrupt may be delivered to another thread.
  while (!wait_for(std::chrono::milliseconds(200))) {
  }
  return *_outcome;
}

Outcome Process::stop(std::chrono::microseconds patience) {
  signal_group(SIGTERM);
  if (!wait_for(patience)) {
    signal_group(SIGKILL);
  }
  return wait();
}

void Process::signal_group(int number) const {
  if (_group > 0 && !_outcome) {
    kill(-_group, number);
  }
}

void Process::pause() const {
  signal_group(SIGSTOP);
}

void Process::resume() const {
  signal_group(SIGCONT);
}

bool succeeded(const Outcome& outcome) {
  return outcome.ending == Ending::exited && outcome.code == 0;
}

std::string describe(const Outcome& outcome) {
  constexpr int shell_signal_base = 128;
  switch (outcome.ending) {
  case Ending::exited:
    if (outcome.code > shell_signal_base && outcome.code < shell_signal_base + SIGSYS) {
      return fmt::format("exited with status {} (a shell's report of {})", outcome.code,
                         signal_name(outcome.code - shell_signal_base));
    }
    return fmt::format("exited with status {}", outcome.code);
  case Ending::signalled:
    return "was killed by " + signal_name(outcome.code);
  case Ending::timed_out:
    return "did not end in time";
  case Ending::too_much_output:
    return "printed more than the limit on output";
  case Ending::cancelled:
    return "was ended from outside";
  case Ending::not_started:
    break;
  }
  return fmt::format("could not be started: {}", std::strerror(outcome.code));
}

Captured capture(Command command) {
  constexpr std::int64_t longest_capture = std::int64_t{256} << 20U;
  const TemporaryFolder folder;
  command.output_limit = command.output_limit > 0 ? command.output_limit : longest_capture;
  command.stdout_file = folder / "out";
  command.stderr_file = folder / "err";
  const Outcome outcome = Process(command).wait();
  if (!succeeded(outcome)) {
    require_room(folder.path().parent_path()); // otherwise the command would get the blame
  }
  return {outcome, read_file(command.stdout_file, longest_capture),
          read_file(command.stderr_file, longest_capture)};
}

} // namespace flagcost
