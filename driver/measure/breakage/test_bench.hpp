#pragma once

#include "build/builder/builder.hpp"
#include "measure/breakage/diagnostics.hpp"
#include "measure/breakage/fault.hpp"
#include "measure/run/executor.hpp"
#include "measure/run/starting_state.hpp"
#include "measure/suites/test_harness.hpp"

namespace flagcost::breakage {

struct TestPlan {
  std::string script;
  Strings settings; // of the processes, as a variant has them
  // The harness whose tests are read. If none is given, it is the first that finds any.
  std::optional<const suites::TestHarness*> harness;
  double hang_seconds = 0;  // for one process with code of the build
  double whole_seconds = 0; // for the script
  // The programs from elsewhere that are known to load the build's code.
  std::vector<fs::path> hosts;
};

// What came of one run of a test command.
struct TestRun {
  Outcome outcome;
  std::string printed;
  const suites::TestHarness* harness = nullptr;
  std::vector<suites::Test> tests;
  std::vector<Fault> faults;
  std::vector<Cause> compiler_errors; // tests are often built only now
  run::Usage used;
  double longest_life_seconds = 0; // of a process with code of the build
};

// Runs tests in a finished build, and leaves that as it was.
class TestBench {
public:
  TestBench(const build::Builder& builder, const build::BuildRequest& request, build::Build build);

  // Throws Error if the tests take a file of the user's, or the tree cannot be put back.
  TestRun run(const TestPlan& plan);
  // Undoes what the runs so far have done to the tree.
  void restore();

  // Its log includes what the tests have compiled.
  const build::Build& build() const { return _build; }
  // The output of the last run of the workload's whole test command.
  fs::path log_file() const { return _build.tree.parent_path() / "test.log"; }

private:
  void read_results(TestRun& run, const TestPlan& plan, const FileWatch& watch, const fs::path& log,
                    std::int64_t start) const;

  const build::BuilderSettings& _settings;
  std::string _whole_script;
  Strings _flags;
  build::Build _build;
  SourceTree _files;
  build::OpenBuild _open;
  run::StartingState _state; // comes after `_open`, so that the tree is put back under its lock
};

SourceTree source_tree_of(const build::Build& build, const Workload& workload);
std::vector<Cause> compiler_errors_in(const std::vector<shim::Messages>& messages,
                                      const SourceTree& files);

// A build may try commands that fail, and go on. So this returns the first error that the baseline
// lacks, or null.
const Cause* first_new_error(const std::vector<Cause>& errors,
                             const std::vector<Cause>& of_baseline);

} // namespace flagcost::breakage
