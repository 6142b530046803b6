#pragma once

#include "measure/breakage/fault.hpp"
#include "measure/run/process_executor.hpp"
#include "study/steps/build_records.hpp"
#include "study/steps/steps.hpp"

namespace flagcost::study {

// Finds the check and the line at which the runs of one workload are stopped.
class FailedRuns {
public:
  FailedRuns(const Plan& plan, const PreparedWorkload& prepared, BuildRecords& records)
      : _plan(plan), _prepared(prepared), _records(records) {}

  // Takes a variant's first watched run.
  void see(const std::string& variant, const run::Attempt& attempt);

  // Whether dlopen has refused that run a library which the baseline's gets.
  bool lacks_plug_in(const Variant& variant) const;

  // Adds the causes to the records of the builds and benchmarks that have failed. Each takes one
  // more build, so this comes after all measuring.
  void locate_all(const Workload& workload, run::ProcessExecutor& executor,
                  const build::BuilderSettings& building, Progress& progress);

private:
  std::vector<breakage::Fault> added_faults(const Variant& variant,
                                            const std::vector<breakage::Fault>& faults) const;
  std::vector<breakage::Fault> faults_in(const run::Attempt& attempt, const build::Build& build,
                                         const Variant& variant) const;
  std::optional<Cause> locate(const Variant& variant, const Workload& part,
                              run::ProcessExecutor& executor,
                              const build::BuilderSettings& building, Progress& progress) const;
  void add_cause(const Variant& variant, const std::string& row, const Cause& cause);
  void advise_on_failed_build(const Variant& variant);

  const Plan& _plan;
  const PreparedWorkload& _prepared;
  BuildRecords& _records;
  std::map<std::string, std::vector<breakage::Fault>> _first_faults; // by variant
  std::set<std::string> _failed_at_once; // the variants whose first run has failed
};

} // namespace flagcost::study
