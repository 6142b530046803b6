#pragma once

#include "measure/executor.hpp"
#include "store/result_file.hpp"

namespace flagcost::measure {

// Makes runs of one workload, checks each one's output against its baseline's, and stores it.
// A failure takes the variant out for good, and a baseline's takes its variants with it.
class Runs {
public:
  Runs(Executor& executor, ResultFile& file, const WorkloadRecord& workload);

  // One run that is stored but not counted. A variant's baseline must have had one before.
  bool warm_up(const std::string& variant, unsigned layout);

  // One run of each variant, in an order drawn from the study's seed. Returns whether all were
  // good. A failure in a pilot round is held against the method and not against the variant.
  bool round(const Strings& variants, Method method, Phase phase, unsigned layout);

  void give_up(const std::string& variant, Status status, const std::string& reason);
  void add_note(const std::string& variant, const std::string& note);
  bool has_failed(const std::string& variant) const;

  const std::string& baseline_of(const std::string& variant) const;
  // The CPU time of its latest run over that of its baseline's.
  double relative_length(const std::string& variant) const;
  const WorkloadRecord& workload() const { return _workload; }
  ResultFile& file() const { return _file; }

private:
  bool store(RunRecord run, Attempt attempt);
  void check_output(const RunRecord& run, Attempt& attempt);
  std::vector<RunRequest> requests_for(const Strings& variants, unsigned layout) const;

  Executor& _executor;
  ResultFile& _file;
  WorkloadRecord _workload;
  unsigned _next_round = 0;
  std::map<std::string, Output> _expected;    // by baseline
  std::map<std::string, double> _cpu_seconds; // of each variant's latest run
  Strings _failed;
};

} // namespace flagcost::measure
