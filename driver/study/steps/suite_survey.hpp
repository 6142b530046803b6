#pragma once

#include "measure/run/process_executor.hpp"
#include "measure/suites/script.hpp"
#include "study/steps/admission.hpp"

namespace flagcost::study {

// Finds the benchmarks of a workload that is a suite, and runs each once in every build. Those are
// the builds' first runs, so their files are watched. It stores which benchmarks fail.
class SuiteSurvey {
public:
  SuiteSurvey(const Workload& workload, run::ProcessExecutor& executor, measure::Runner& runner,
              BuildRecords& records, Progress& progress)
      : _workload(workload), _executor(executor), _runner(runner), _records(records),
        _progress(progress) {}

  // Returns the workload with its parts and rows. It is unchanged if the baseline, which was built
  // in `tree`, runs no suite, and has no rows if --rows leaves none.
  Workload find_benchmarks(const std::string& baseline, const fs::path& tree);
  // For a resumed study, whose workload has its parts already.
  void repeat_benchmarks();

  // Gives up the variants in which no benchmark works, and tells what the others have used.
  void conclude(Admission& admission);

private:
  // A benchmark that has been given a row.
  struct Found {
    Metric row;
    std::string qualified_name;              // is used if another benchmark has the same name
    std::map<std::string, Failure> failures; // by variant
  };
  // What the runs of one variant have shown.
  struct Tried {
    run::Attempt all; // has what all its runs have used, and the first failure
    bool has_values = false;
  };

  Strings variants_left() const;
  run::Attempt run(const Workload& part, const std::string& variant);
  std::optional<Failure> failure_of(const Metric& row, const std::string& variant,
                                    const run::Attempt& attempt);
  Strings list_selectors(const suites::Script& script, const suites::Script::Suite& suite);
  bool try_selectors(const suites::Script& script, const suites::Script::Suite& suite,
                     const Strings& selectors);
  bool is_wanted(const std::string& name) const;
  Workload with_rows();
  std::optional<std::string> objection_to(const Workload& found) const;

  const Workload& _workload;
  run::ProcessExecutor& _executor;
  measure::Runner& _runner;
  BuildRecords& _records;
  Progress& _progress;
  std::string _baseline;
  std::vector<SuitePart> _parts;
  std::vector<Found> _found;
  std::map<std::string, std::set<std::string>> _groups; // of all benchmarks, by their name
  bool _has_benchmarks = false;
  std::size_t _left_out = 0;           // by --rows
  std::map<std::string, Tried> _tried; // by variant
};

} // namespace flagcost::study
