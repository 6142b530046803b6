#pragma once

#include "base/support/progress.hpp"
#include "measure/breakage/verdicts.hpp"

namespace flagcost::blame {

using breakage::Verdicts;

// One variant's build of a workload.
struct Trial {
  Variant variant;
  build::BuildRequest request;
  build::Build build;
};

// Builds one workload under any flags, and judges its tests against those of one baseline. Each
// function throws Error as TestBench does.
class Trials {
public:
  // Runs the baseline's tests. `hang_seconds` is the user's limit for one process, or 0.
  Trials(const build::Builder& builder, Trial baseline, const MeasureSettings& settings,
         double hang_seconds, Progress& progress);

  const Trial& baseline() const { return _baseline; }
  const breakage::TestRun& baseline_run() const { return _baseline_run; }
  // The name that reports give a test. That of the build is empty.
  std::string name_of(const std::string& key) const;

  // Builds another variant as `like` was built.
  Trial build(const Variant& variant, const Trial& like);
  unsigned count_builds() const { return _builds; }

  // Runs all tests, from the state that the build has left. A failed build gives a verdict too.
  Verdicts run_all(const Trial& trial);
  // The files that all those runs of the trial have opened and loaded.
  const run::Usage& used_by(const Trial& trial) {
    return _used[{trial.build.tree, trial.variant.settings}];
  }
  // Runs only these tests, as far as they can be run alone.
  Verdicts run_some(const Trial& trial, const Strings& keys);
  // Finds out which of these failed tests can be run alone: such a test fails under the variant
  // that way too, and passes in a fresh build of the baseline.
  void try_alone(const Trial& failing, const Strings& keys);

  // The trial must have been built without a failure.
  breakage::TestBench& bench_of(const Trial& trial);
  // Puts back all trees but the baseline's.
  void close_benches();

private:
  breakage::TestPlan plan_for(const Trial& trial, const std::string& script) const;
  Verdicts run_alone(const Trial& trial, const std::string& key);
  void drop_faults_of_known_failures(const Trial& trial, breakage::TestRun& run);
  Verdicts judge_build(const Trial& trial) const;

  const build::Builder& _builder;
  Progress& _progress;
  Trial _baseline;
  double _hang_seconds;
  std::map<fs::path, build::Build> _made;                   // by tree
  std::map<fs::path, breakage::TestBench> _benches;         // by tree
  std::map<std::pair<fs::path, Strings>, run::Usage> _used; // by tree and settings
  breakage::TestRun _baseline_run;
  std::map<std::string, const suites::Test*> _tests; // of the baseline, by key
  std::map<std::string, unsigned> _namesakes;        // how many of them have each name
  std::set<std::string> _run_alone;                  // the keys
  unsigned _builds = 0;
};

} // namespace flagcost::blame
