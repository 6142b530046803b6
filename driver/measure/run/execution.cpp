#include "measure/run/execution.hpp"

#include "base/host/host.hpp"
#include "base/support/hash.hpp"
#include "base/support/held_folder.hpp"
#include "base/support/interrupt.hpp"
#include "base/support/progress.hpp"
#include "base/support/quantity.hpp"
#include "measure/run/suite_report.hpp"

#include <csignal>
#include <thread>

namespace flagcost::run {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t longest_output = std::int64_t{1} << 30U;
constexpr std::size_t searched_tail = 8192;

// sh reports only the status of a pipeline's last command, so a crash earlier in the pipeline would
// pass for a fast run. Such scripts run under bash with pipefail. A command that ends by SIGPIPE
// because its reader has ended, as before `head`, has not failed.
Strings timed_script(const std::string& script) {
  static const bool has_bash = fs::exists("/bin/bash");
  if (!has_bash || !contains(replace_all(script, "||", ""), "|")) {
    return shell_script(script);
  }
  const std::string exit_on_failure =
      R"(_s=$? _n=${#PIPESTATUS[@]}; [ $_s = 141 ] && [ $_n -gt 1 ] || exit $_s)";
  return {"/bin/bash", "--posix",
          "-O",        "xpg_echo",
          "-o",        "pipefail",
          "-Ec",       fmt::format("trap '{0}' ERR; {1}\n{0}", exit_on_failure, script),
          "sh"};
}

// Slurm, like a shutdown, sends SIGTERM to one process after the other. A run that gets it first
// has not failed, so this waits a moment for flagcost's own. Throws Interrupted.
void await_own_termination(const Outcome& outcome) {
  constexpr int shell_signal_base = 128;
  if (outcome.ending == Ending::cancelled ||
      outcome.code == SIGTERM + (outcome.ending == Ending::exited ? shell_signal_base : 0)) {
    for (const Stopwatch clock; clock.seconds() < 2; std::this_thread::sleep_for(10ms)) {
      throw_if_interrupted();
    }
  }
}

} // namespace

Execution::Execution(Context context, const OutputReader& reader, Watches watches)
    : _context(std::move(context)), _workload(*_context.workload), _reader(reader),
      _folder(_scratch / "run"), _watches(watches) {
  fs::create_directory(_folder);
  // No variable's length may depend on the variant. That would move the stack, and change the time.
  _context.environment["BUILD"] = _context.environment[held_folder::variable] =
      _context.tree.string();
  _context.environment["SCRATCH"] = _context.environment["TMPDIR"] = _folder.string();
  if (_workload.is_suite()) {
    _context.environment[suites::report_variable] = report_file().string();
  }
  if (_workload.run.in_build_folder) {
    _folder = _context.tree;
    _reader.remove_checked_files(_folder);
  } else if (!_workload.run.folder.empty()) {
    _folder = _workload.run.folder;
  }
}

std::string Execution::with_error_excerpt(const std::string& reason, Step step) const {
  const std::string excerpt = error_excerpt(read_tail(stderr_of(step), searched_tail));
  return excerpt.empty() ? reason : fmt::format("{}: {}", reason, excerpt);
}

Command Execution::command_for(Step step, const std::string& script) const {
  Command command{.arguments = step == Step::run ? timed_script(script) : shell_script(script),
                  .folder = _folder,
                  .environment = _context.environment,
                  .stdout_file = stdout_of(step),
                  .stderr_file = stderr_of(step),
                  .timeout_seconds = step == Step::server ? 0 : limit_for(step),
                  .output_limit = longest_output,
                  .cpus = _context.cpus};
  // If there is a server, it does the work. Its client is the same for all variants.
  if (step == (_workload.run.server.start.empty() ? Step::run : Step::server)) {
    command.prctl_calls = speculation_controls(_context.settings);
    _context.variables.give_to(command, _context.tree);
  }
  if (step == Step::run || step == Step::server) {
    return _watches.run ? _watches.run->watched(command) : command;
  }
  return _watches.other ? _watches.other->watched(command) : command;
}

// A watched command cannot use sudo, as a set-up that empties the kernel's caches does. A step that
// fails for that reason is run again without the watch.
Outcome Execution::run_untimed(Step step, const std::string& script) {
  const Outcome outcome = Process(command_for(step, script)).wait();
  if (succeeded(outcome) || !_watches.other ||
      !contains(read_tail(stderr_of(step), searched_tail), refusal_of_sudo)) {
    return outcome;
  }
  _watches.other = nullptr;
  fs::resize_file(stdout_of(step), 0);
  return Process(command_for(step, script)).wait();
}

std::vector<fs::path> Execution::printed_files() const {
  std::vector<fs::path> files;
  for (const fs::path& entry : fs::directory_iterator(fs::canonical(_scratch.path()))) {
    if (entry.extension() == ".out" && !fs::is_empty(entry)) {
      files.push_back(entry);
    }
  }
  return files;
}

// The disk is checked after a success too, because few programs notice that their output was cut.
void Execution::check_disk(Step step) {
  const bool says_so = has_failed() && contains(read_tail(stderr_of(step), searched_tail),
                                                "No space left on device");
  if (!says_so && !is_disk_full(_scratch.path()) && !is_disk_full(_folder)) {
    return;
  }
  constexpr std::uintmax_t plenty = std::uintmax_t{256} << 20U;
  const auto printed = fs::file_size(stdout_of(step)) + fs::file_size(stderr_of(step));
  if (printed < std::min(plenty, fs::space(_scratch.path()).capacity / 2)) {
    const bool in_scratch = _folder == _scratch / "run" || is_disk_full(_scratch.path());
    throw DiskFull(fmt::format("the disk ran full during a run of {}, in {}; free some space, or "
                               "set TMPDIR to a folder that has more",
                               _workload.name,
                               (in_scratch ? _scratch.path().parent_path() : _folder).string()));
  }
  _attempt.failure = {Status::run_failed,
                      fmt::format("the run printed {} MiB and filled the disk; have it write less",
                                  printed >> 20U)};
}

void Execution::check_outcome(Step step, const Outcome& outcome) {
  constexpr int not_found = 127;
  const std::string reason = fmt::format("the {} {}", name_of(step), describe(outcome));
  if (outcome.ending == Ending::timed_out) {
    _attempt.failure = {
        Status::timeout,
        fmt::format("the {} did not end within {}; raise --timeout if it is only slow",
                    name_of(step), format_duration(limit_for(step)))};
  } else if (outcome.ending == Ending::too_much_output) {
    _attempt.failure = {Status::run_failed, reason + ", 1 GiB; have it write less, or to a file"};
  } else if (!succeeded(outcome)) {
    await_own_termination(outcome);
    _attempt.failure = {Status::run_failed, with_error_excerpt(reason, step)};
    const std::string& printed = _attempt.last_errors = read_tail(stderr_of(step), searched_tail);
    if (_watches.run &&
        (blames_watch(printed) || (printed.empty() && outcome.ending == Ending::exited))) {
      _attempt.failure->reason += "; if it needs ptrace or sudo, add --no-watch";
    }
    if (_folder == _scratch / "run" && outcome.ending == Ending::exited &&
        outcome.code == not_found) {
      _attempt.failure->reason +=
          R"(; runs start in an empty folder, so name built programs as "$BUILD/program")";
    }
  }
  check_disk(step);
}

bool Execution::server_answers() {
  return succeeded(run_untimed(Step::ready_check, _workload.run.server.ready));
}

void Execution::start_server() {
  if (server_answers()) {
    _attempt.failure = {
        Status::run_failed,
        "'server.ready' succeeds before the server is started, so the run could measure "
        "another server; stop that one, or make 'server.ready' ask for this one"};
    return;
  }
  _server.emplace(command_for(Step::server, _workload.run.server.start));
  const Stopwatch clock;
  for (auto pause = 5ms; !_server->wait_for(pause); pause = std::min(pause * 2, 100ms)) {
    if (server_answers()) {
      return;
    }
    if (clock.seconds() > _context.timeout_seconds) {
      const std::string reason =
          "the server was not ready within " + format_duration(_context.timeout_seconds);
      _attempt.failure = {Status::timeout, with_error_excerpt(reason, Step::ready_check)};
      return;
    }
  }
  _attempt.failure = {Status::run_failed,
                      "the server ended before it was ready; keep it in the foreground"};
}

void Execution::set_up() {
  if (!_workload.run.setup.empty()) {
    check_outcome(Step::set_up, run_untimed(Step::set_up, _workload.run.setup));
  }
}

std::optional<Command> Execution::start(bool counts_threads) {
  if (!has_failed() && !_workload.run.server.start.empty()) {
    start_server();
  }
  if (counts_threads) {
    _thread_watch.emplace();
  }
  return has_failed() ? std::nullopt : std::optional(command_for(Step::run, _workload.run.script));
}

void Execution::read(const TimedOutcome& timed) {
  if (_thread_watch) {
    _attempt.used.busy_threads = _thread_watch->busy_threads();
    _attempt.used.cores = static_cast<unsigned>(_context.cpus.size());
  }
  _attempt.outcome = timed.outcome;
  _attempt.observed = timed.observed;
  const std::optional<std::string> unreadable = read_output(timed);
  // A timer that finds a fault ends the run, and that ending is not the cause.
  if ((timed.outcome.ending != Ending::cancelled || !timed.failure) && !is_failure_of_rows()) {
    check_outcome(Step::run, timed.outcome);
  }
  _attempt.failure = has_failed() ? _attempt.failure : timed.failure;
  if (!has_failed() && unreadable) {
    _attempt.failure = {Status::run_failed, *unreadable};
  }
}

// Returns why that failed.
std::optional<std::string> Execution::read_output(const TimedOutcome& timed) {
  try {
    // A harness may put what the program prints into its report, where a check must find it too.
    if (_workload.is_suite() && !_workload.check.pattern.empty()) {
      write_file(stdout_of(Step::run),
                 read_file(stdout_of(Step::run)) + try_read_file(report_file()).value_or(""));
    }
    if (succeeded(timed.outcome) || _workload.is_suite()) {
      _attempt.reading =
          _reader.read(stdout_of(Step::run), stderr_of(Step::run), _folder, timed.seconds);
    }
    if (_workload.is_suite()) {
      read_suite_report(_workload, report_file(), timed.observed, _attempt.reading);
    }
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

// A suite may exit with an error because of benchmarks that its report names. The others then
// count.
bool Execution::is_failure_of_rows() const {
  constexpr int first_status_for_signals = 128;
  const auto& benchmarks = _attempt.reading.benchmarks;
  return _attempt.outcome.ending == Ending::exited && _attempt.outcome.code > 0 &&
         _attempt.outcome.code < first_status_for_signals && benchmarks &&
         std::ranges::any_of(*benchmarks, [](const auto& one) { return one.failure.has_value(); });
}

void Execution::stop_server() {
  // A client that failed may have noticed that the server is dying before the server has ended.
  const bool ended_itself = _server->wait_for(has_failed() ? 100ms : 0ms).has_value();
  const Outcome outcome = _server->stop(2s);
  const bool crashed =
      outcome.ending == Ending::signalled && outcome.code != SIGTERM && outcome.code != SIGKILL;
  if (crashed || (ended_itself && !succeeded(outcome))) {
    check_outcome(Step::server, outcome);
  }
  _attempt.outcome.cpu_seconds += outcome.cpu_seconds;
  _attempt.outcome.peak_kib = outcome.peak_kib;
}

Attempt Execution::finish() {
  if (!has_failed() && !_workload.check.script.empty()) {
    const Outcome outcome = run_untimed(Step::verification, _workload.check.script);
    const fs::path printed = stdout_of(Step::verification);
    check_outcome(Step::verification, outcome);
    if (has_failed() && outcome.ending == Ending::exited) {
      _attempt.failure->status = Status::wrong_output;
    }
    Output& output = _attempt.reading.output;
    output.sha256 = sha256_of_fields({output.sha256, sha256_of_file(printed)});
    output.excerpt += read_file(printed, Output::excerpt_size);
  }
  if (_server) {
    stop_server();
  }
  return std::move(_attempt);
}

} // namespace flagcost::run
