#pragma once

#include "study/search/candidates.hpp"
#include "study/search/tuning.hpp"

namespace flagcost::study {

// Whether a build that computes wrongly would be noticed. A suite prints only times.
inline bool checks_results(const Workload& workload) {
  return workload.check.checks_anything() || !workload.build.test.empty();
}

constexpr std::string_view unchecked_suite =
    "the suite prints no result to compare, so flags that make it compute wrongly could win; give "
    "--check, or its tests with --test or --test-command";

// Adds a variant that is built by the same compiler as the plan's last.
void add_to_plan(Plan& plan, const Variant& variant);

// Whether a trial seems to beat the best build so far, by which its slowdown has been divided.
bool is_gain(const compare::Slowdown& change);

// Gives the study the columns that are to confirm its winner.
void add_winner_columns(Study& study, const Plan& plan);

// Adds one candidate after the other to the best build so far, and keeps those that make the
// training run faster.
class Search {
public:
  // The plan has the baseline, the variant and the workload with its training run. The search goes
  // on from what `file` holds, and stores each trial there.
  Search(const Plan& plan, const TuningRequest& request, RunOptions options, ResultFile& file,
         Progress& progress);

  // Ends early enough to leave the time for one more build, which is that of the tuned baseline.
  // Throws Error if the training run fails.
  void run(double seconds);

private:
  std::optional<std::string> prepare(double seconds);
  std::vector<TuningTrial> next_trials() const;
  void try_out(std::vector<TuningTrial>& trials);
  void store();

  const Plan& _plan;
  const TuningRequest& _request;
  RunOptions _options;
  ResultFile& _file;
  Progress& _progress;
  Candidates _candidates;
  Tuning _tuning;
  Strings _order;
};

} // namespace flagcost::study
