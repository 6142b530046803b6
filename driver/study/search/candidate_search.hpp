#pragma once

#include "study/search/candidates.hpp"
#include "study/steps/run_study.hpp"

namespace flagcost::study {

// Adds a variant that is built by the same compiler as the plan's last.
void add_to_plan(Plan& plan, const Variant& variant);

// Adds one candidate after the other to the best build so far, and keeps those that make the
// training run faster.
class Search {
public:
  // The plan has the baseline, the variant and the workload with its training run. The search goes
  // on from what `file` holds, and stores each trial there.
  Search(const Plan& plan, RunOptions options, ResultFile& file, Progress& progress);

  // Ends early enough to leave the time for one more build, which is that of the tuned baseline.
  // Throws Error if the training run fails.
  void run(double seconds);

private:
  std::optional<std::string> prepare(double seconds);
  std::vector<TuningTrial> next_trials() const;
  void try_out(std::vector<TuningTrial>& trials);
  void store();

  const Plan& _plan;
  RunOptions _options;
  ResultFile& _file;
  Progress& _progress;
  Candidates _candidates;
  Tuning _tuning;
  Strings _order;
  std::string _training; // the script that gives the profiles
};

} // namespace flagcost::study
