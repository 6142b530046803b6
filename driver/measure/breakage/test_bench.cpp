#include "measure/breakage/test_bench.hpp"

#include "base/host/host.hpp"
#include "base/support/progress.hpp"
#include "base/support/safekeeping.hpp"
#include "measure/breakage/panics.hpp"
#include "measure/run/colours.hpp"
#include "measure/run/program_variables.hpp"
#include "measure/run/rehearsal.hpp"

namespace flagcost::breakage {
namespace {

constexpr std::int64_t longest_test_log = std::int64_t{256} << 20U;

// A process that a signal ends loses what it has not flushed, which may be the results of tests.
std::string with_lost_output(std::string printed, const std::vector<Incident>& incidents) {
  std::set<int> processes;
  for (const Incident& incident : std::views::reverse(incidents)) {
    const std::size_t place = std::min<std::size_t>(incident.printed_bytes, printed.size());
    if (!incident.unflushed.empty() && processes.insert(incident.process).second &&
        printed.find(incident.unflushed, place) == std::string::npos) {
      const bool ends_line = incident.unflushed.ends_with('\n');
      printed.insert(place, incident.unflushed + (ends_line ? "" : "\n"));
    }
  }
  return printed;
}

} // namespace

SourceTree source_tree_of(const build::Build& build, const Workload& workload) {
  return {build.tree,
          workload.build.copy_to.empty() ? build.tree : build.tree / workload.build.copy_to};
}

std::vector<Cause> compiler_errors_in(const std::vector<shim::Messages>& messages,
                                      const SourceTree& files) {
  constexpr std::size_t most_errors = 1000;
  return transformed(added_diagnostics(diagnostics_in(messages, files).errors, {}) |
                         std::views::take(most_errors),
                     [&](const Diagnostic& error) { return cause_of(error, files); });
}

const Cause* first_new_error(const std::vector<Cause>& errors,
                             const std::vector<Cause>& of_baseline) {
  const auto found = std::ranges::find_if(
      errors, [&](const Cause& error) { return !find_by(of_baseline, error.text, &Cause::text); });
  return found == errors.end() ? nullptr : &*found;
}

TestBench::TestBench(const build::Builder& builder, const build::BuildRequest& request,
                     build::Build build)
    : _settings(builder.settings()), _whole_script(request.workload->build.test),
      _flags(request.flags.all()), _build(std::move(build)),
      _files(source_tree_of(_build, *request.workload)), _open(builder.open(request)),
      _state(_build.tree, _settings.cache / "tmp") {
  if (_build.is_replaced()) {
    fail("another flagcost has replaced its build, as a file that it read has changed; add "
         "--resume");
  }
  _state.expect_changes_in_tree();
}

void TestBench::restore() {
  if (const auto reason = _state.restore()) {
    fail("{}", *reason);
  }
}

TestRun TestBench::run(const TestPlan& plan) {
  const RunUnderWay under_way(_settings.cache);
  const OwnFolders folders{{"build", _build.tree}};
  under_way.set_folders(folders);
  const FileWatch watch(_build.tree, _state.backup_folder(), under_way.log_folder());
  const fs::path log =
      plan.script == _whole_script ? log_file() : log_file().replace_filename("one-test.log");
  write_file(log, "");
  const std::int64_t start = change_time(log);
  const std::size_t earlier_messages = _build.messages().size();

  Command command{.arguments = shell_script(plan.script),
                  .folder = _build.tree,
                  .environment = _open.environment(),
                  .stdout_file = log,
                  .stderr_file = log,
                  .timeout_seconds = plan.whole_seconds,
                  .output_limit = longest_test_log,
                  .prctl_calls = speculation_controls(plan.settings)};
  command.environment["CTEST_OUTPUT_ON_FAILURE"] = "1";
  command.environment["GNUMAKEFLAGS"] = "-k"; // so that one failed test does not hide the others
  const Strings variables = variables_among(plan.settings);
  run::ProgramVariables{variables, {variables}, plan.hosts}.give_to(command, _build.tree);
  const auto keep_what_it_took = [&] {
    return keep_if_files_were_taken(watch.uses(), folders, _settings.cache);
  };
  TestRun run;
  try {
    run.outcome =
        Process(_settings.watches_files ? watch.watched(command, plan.hang_seconds) : command)
            .wait();
  } catch (...) {
    if (const auto taken = keep_what_it_took()) {
      Progress().warn("the tests " + *taken);
    }
    throw;
  }
  if (const auto taken = keep_what_it_took()) {
    fail("the tests {}; have them copy that file instead", *taken);
  }
  require_room(_build.tree);
  require_room(fs::temp_directory_path());

  read_results(run, plan, watch, log, start);
  auto messages = _build.messages();
  messages.erase(messages.begin(),
                 messages.begin() + static_cast<std::ptrdiff_t>(earlier_messages));
  run.compiler_errors = compiler_errors_in(messages, _files);
  _build.log = _open.log();
  _build.crates = _open.crates();
  return run;
}

void TestBench::read_results(TestRun& run, const TestPlan& plan, const FileWatch& watch,
                             const fs::path& log, std::int64_t start) const {
  const FileUses uses = watch.uses();
  const std::vector<Incident> incidents = watch.incidents();
  const std::string printed = run::without_colours(with_lost_output(read_file(log), incidents));
  std::vector<fs::path> files =
      _settings.watches_files ? written_files(uses) : files_below(_build.tree);
  std::erase_if(files, [&](const fs::path& file) {
    std::error_code gone;
    return !fs::is_regular_file(file, gone) || change_time(file) < start;
  });
  const suites::TestOutput output{printed, files, _build.tree};
  run.harness = plan.harness ? *plan.harness : suites::harness_of(output);
  run.tests = run.harness ? suites::read_tests(*run.harness, output) : std::vector<suites::Test>();
  for (suites::Test& test : run.tests) {
    test.output = test.verdict == suites::Verdict::failed
                      ? _files.without_folder(run::without_colours(test.output))
                      : "";
  }
  constexpr std::size_t kept_tail = 1U << 20U;
  run.printed = _files.without_folder(
      std::string_view(printed).substr(printed.size() - std::min(printed.size(), kept_tail)));
  run.faults = faults_of(incidents, _files, _flags);
  append(run.faults, panics_in(printed, _files));
  run.used = run::usage_of(uses);
  run.longest_life_seconds = watch.longest_life_seconds();
}

} // namespace flagcost::breakage
