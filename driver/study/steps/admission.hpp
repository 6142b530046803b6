#pragma once

#include "measure/methods/runner.hpp"
#include "measure/verify/verifier.hpp"
#include "study/steps/build_records.hpp"
#include "study/steps/failed_runs.hpp"

namespace flagcost::study {

// Builds for another architecture are not timed.
enum class Running : std::uint8_t { native, emulated, impossible };

// Decides which builds of one workload are measured: those that run, compute the right output, have
// their flags and differ from their baseline. The runner gives up those that fail.
class Admission {
public:
  Admission(const Plan& plan, const PreparedWorkload& prepared, Running running,
            measure::Runner& runner, BuildRecords& records, FailedRuns& failed_runs)
      : _plan(plan), _prepared(prepared), _running(running), _runner(runner), _records(records),
        _failed_runs(failed_runs) {}

  // Gives up the variants that have no build to run.
  void refuse_unbuilt();

  // Makes the run whose files are watched, unless the build has had it. No other run of the build
  // may come before it, since only this one shows what must be put back. Returns whether the
  // variant may go on.
  bool watch_first_run(const std::string& variant);
  // The same with a run that the caller has made.
  void take_first_run(const std::string& variant, const run::Attempt& first);

  // Warms the variant up and verifies it. Returns whether it is to be measured.
  bool admit(const Variant& variant);

  // The variant must have been admitted.
  const verify::Evidence& evidence_of(const std::string& variant) const {
    return _evidence.at(variant);
  }

private:
  bool is_watching() const;
  std::optional<Failure> failure_before_running(const std::string& variant) const;
  std::optional<run::Usage> warm_up(const Variant& variant);
  std::optional<verify::Evidence> gather_evidence(const Variant& variant);
  std::optional<Failure> verify(const verify::Evidence& evidence);

  const Plan& _plan;
  const PreparedWorkload& _prepared;
  Running _running;
  measure::Runner& _runner;
  BuildRecords& _records;
  FailedRuns& _failed_runs;
  verify::Verifier _verifier{_plan.study, _plan.implications};
  // Both are by variant.
  std::map<std::string, run::Attempt> _first_runs;
  std::map<std::string, verify::Evidence> _evidence;
};

} // namespace flagcost::study
