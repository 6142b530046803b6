#include "measure/trial.hpp"

#include "support/error.hpp"
#include "support/error_excerpt.hpp"
#include "support/hash.hpp"
#include "support/progress.hpp"
#include "support/quantity.hpp"

#include <csignal>

namespace flagcost::measure {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t longest_output = std::int64_t{1} << 30U;
constexpr std::size_t searched_tail = 8192;

std::string with_error_excerpt(const std::string& reason, const Command& command) {
  std::string said = error_excerpt(read_tail(command.stderr_file, searched_tail));
  return said.empty() ? reason : fmt::format("{}: {}", reason, said);
}

// sh tells only of a pipeline's last command, which would let a crash pass for a fast run. A
// command that ends because its reader has, as before `head`, has not failed.
Strings timed_script(const std::string& script) {
  static const bool has_bash = fs::exists("/bin/bash");
  if (!has_bash || !contains(replace_all(script, "||", ""), "|")) {
    return shell_script(script);
  }
  const std::string judge =
      R"(_s=$? _n=${#PIPESTATUS[@]}; [ $_s = 141 ] && [ $_n -gt 1 ] || exit $_s)";
  return {"/bin/bash", "--posix",  "-O",  "xpg_echo",
          "-o",        "pipefail", "-Ec", fmt::format("trap '{0}' ERR; {1}\n{0}", judge, script),
          "sh"};
}

} // namespace

Trial::Trial(Site site, const OutputReader& reader)
    : _site(std::move(site)), _reader(reader), _folder(_scratch / "run") {
  fs::create_directory(_folder);
  // No variable's length depends on the variant: that would move the stack, and with it the time.
  _site.environment["BUILD"] = _site.tree.string();
  _site.environment["SCRATCH"] = _site.environment["TMPDIR"] = _folder.string();
  if (_site.workload->run_in_build_folder) {
    _folder = _site.tree;
    _reader.remove_checked_files(_folder);
  } else if (!_site.workload->run_folder.empty()) {
    _folder = _site.workload->run_folder;
  }
}

Command Trial::command_for(std::string_view step, const std::string& script) const {
  Command command{.arguments = step == "run" ? timed_script(script) : shell_script(script),
                  .folder = _folder,
                  .environment = _site.environment,
                  .stdout_file = _scratch / fmt::format("{}.out", step),
                  .stderr_file = _scratch / fmt::format("{}.err", step),
                  .timeout_seconds = _site.timeout_seconds,
                  .output_limit = longest_output,
                  .cpus = _site.cpus};
  if (step == "run" || step == "server") {
    command.environment.insert(_more.begin(), _more.end());
  }
  if (step == (_site.workload->server.start.empty() ? "run" : "server")) {
    command.prctl_calls = _site.prctl_calls; // a client is the same for all variants
  }
  return command;
}

void Trial::give_up(Status status, const std::string& reason) {
  _attempt.status = status;
  _attempt.reason = reason;
}

// Also after a success: few programs notice that their output was cut short.
void Trial::judge_disk(const Command& command, bool failed) {
  const bool says_so =
      failed && contains(read_tail(command.stderr_file, searched_tail), "No space left on device");
  if (!says_so && !is_disk_full(_scratch.path()) && !is_disk_full(_folder)) {
    return;
  }
  constexpr std::uintmax_t plenty = std::uintmax_t{256} << 20U;
  const auto printed = fs::file_size(command.stdout_file) + fs::file_size(command.stderr_file);
  if (printed < std::min(plenty, fs::space(_scratch.path()).capacity / 2)) {
    throw DiskFull(fmt::format("the disk ran full under a run of {}, in {}; free some space, or "
                               "set TMPDIR to a folder that has more",
                               _site.workload->name,
                               (_folder == _scratch / "run" || is_disk_full(_scratch.path())
                                    ? _scratch.path().parent_path()
                                    : _folder)
                                   .string()));
  }
  give_up(Status::run_failed,
          fmt::format("the run printed {} MiB and filled the disk; have it write less",
                      printed >> 20U));
}

void Trial::judge(std::string_view step, const Command& command, const Outcome& outcome) {
  constexpr int not_found = 127;
  const std::string reason = fmt::format("the {} {}", step, describe(outcome));
  if (outcome.ending == Ending::timed_out) {
    give_up(Status::timeout,
            fmt::format("the {} did not end within {}; raise --timeout if it is only slow", step,
                        format_duration(_site.timeout_seconds)));
  } else if (outcome.ending == Ending::too_much_output) {
    give_up(Status::run_failed, reason + ", 1 GiB; have it write less, or to a file");
  } else if (!succeeded(outcome)) {
    give_up(Status::run_failed, with_error_excerpt(reason, command));
    if (_folder == _scratch / "run" && outcome.ending == Ending::exited &&
        outcome.code == not_found) {
      _attempt.reason +=
          R"(; runs start in an empty folder, so name built programs as "$BUILD/program")";
    }
  }
  judge_disk(command, has_failed());
}

void Trial::set_up() {
  if (!_site.workload->setup.empty()) {
    const Command command = command_for("setup", _site.workload->setup);
    judge("set-up", command, Process(command).wait());
  }
}

bool Trial::server_answers() const {
  return succeeded(Process(command_for("ready", _site.workload->server.ready)).wait());
}

void Trial::await_server() {
  const Stopwatch clock;
  for (auto pause = 5ms; !_server->wait_for(pause); pause = std::min(pause * 2, 100ms)) {
    if (server_answers()) {
      return;
    }
    if (clock.seconds() > _site.timeout_seconds) {
      give_up(Status::timeout,
              with_error_excerpt(fmt::format("the server was not ready within {}",
                                             format_duration(_site.timeout_seconds)),
                                 command_for("ready", "")));
      return;
    }
  }
  give_up(Status::run_failed, "the server ended before it was ready; keep it in the foreground");
}

void Trial::start_server(const Environment& more) {
  _more = more;
  if (has_failed() || _site.workload->server.start.empty()) {
    return;
  }
  if (server_answers()) {
    give_up(Status::run_failed,
            "'server.ready' succeeds before the server is started, so the run could measure "
            "another one; stop that, or have it ask for this one");
    return;
  }
  Command command = command_for("server", _site.workload->server.start);
  command.timeout_seconds = 0;
  _server.emplace(command);
  await_server();
}

std::optional<Command> Trial::command() const {
  return has_failed() ? std::nullopt : std::optional(command_for("run", _site.workload->run));
}

void Trial::read(const Outcome& outcome, double seconds) {
  _attempt.wall_seconds = outcome.wall_seconds;
  _attempt.cpu_seconds = outcome.cpu_seconds;
  _attempt.peak_kib = outcome.peak_kib;
  _attempt.survivors = outcome.survivors;
  const Command command = command_for("run", "");
  judge("run", command, outcome);
  if (has_failed()) {
    return;
  }
  try {
    auto reading = _reader.read(command.stdout_file, command.stderr_file, _folder, seconds);
    _attempt.samples = std::move(reading.samples);
    _attempt.output = std::move(reading.output);
  } catch (const Error& error) {
    give_up(Status::run_failed, error.what());
  }
}

void Trial::stop_server() {
  // A client that failed may have noticed the server's end before we did.
  const bool ended_itself = _server->wait_for(has_failed() ? 100ms : 0ms).has_value();
  const Outcome outcome = _server->stop(2s);
  const bool crashed =
      outcome.ending == Ending::signalled && outcome.code != SIGTERM && outcome.code != SIGKILL;
  if (crashed || (ended_itself && !succeeded(outcome))) {
    judge("server", command_for("server", ""), outcome);
  }
  _attempt.cpu_seconds += outcome.cpu_seconds;
  _attempt.peak_kib = outcome.peak_kib;
}

Attempt Trial::finish() {
  if (!has_failed() && !_site.workload->verify.empty()) {
    const Command command = command_for("verify", _site.workload->verify);
    const Outcome outcome = Process(command).wait();
    judge("verification", command, outcome);
    if (has_failed() && outcome.ending == Ending::exited) {
      _attempt.status = Status::wrong_output;
    }
    Output& output = _attempt.output;
    output.sha256 = sha256_of_fields({output.sha256, sha256_of_file(command.stdout_file)});
    output.excerpt += read_file(command.stdout_file, Output::excerpt_size);
  }
  if (_server) {
    stop_server();
  }
  return std::move(_attempt);
}

} // namespace flagcost::measure
