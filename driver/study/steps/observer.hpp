#pragma once

#include "measure/runner.hpp"
#include "study/steps/steps.hpp"
#include "verify/verifier.hpp"

namespace flagcost::study {

// Learns what the builds of one workload use when they run. A variant whose run fails, or would
// change the work of the next one, is given up.
class Observer {
public:
  Observer(const PreparedWorkload& prepared, measure::Runner& runner)
      : _prepared(prepared), _runner(runner) {}

  // Makes the run whose files are watched, unless the build has had it. No other run of the build
  // may come before it, since only this one shows what must be put back. Returns whether the
  // variant may go on.
  bool watch_first_run(const std::string& variant);

  // Makes a warm-up run too. Returns nothing if the variant was given up.
  std::optional<verify::Evidence> gather_evidence(const Variant& variant);

  // Says how the variant's flags have kept a watched run from loading a plug-in, if they have.
  std::optional<std::string> describe_refused_plug_in(const Variant& variant) const;

private:
  bool is_watching() const;
  std::vector<verify::OtherBuild> builds_besides(const build::Build& build) const;
  bool add_runs_to(verify::Evidence& evidence);

  const PreparedWorkload& _prepared;
  measure::Runner& _runner;
  std::map<std::string, run::Attempt> _first_runs; // by variant
};

} // namespace flagcost::study
