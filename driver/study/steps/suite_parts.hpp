#pragma once

#include "measure/methods/schedule.hpp"
#include "measure/run/process_executor.hpp"
#include "study/steps/build_records.hpp"

#include <deque>

namespace flagcost::study {

// The parts of a suite, each with a runner of its own. A failure in one costs only its rows.
class SuiteParts {
public:
  // `listener` is that of `whole`, the runner of the suite.
  SuiteParts(const measure::Runner& whole, const measure::Listener& listener,
             run::ProcessExecutor& executor, BuildRecords& records);

  // Warms each part up under those of the variants in which it works, and chooses their methods.
  std::vector<measure::Subject> prepare(const Strings& variants, Progress& progress);

  // Returns how long the rounds take that most benchmarks need.
  double usual_seconds() const { return _usual_seconds; }

private:
  measure::MethodsByVariant warm_up(measure::Runner& runner, const Strings& variants);

  BuildRecords& _records;
  std::vector<Workload> _parts;
  std::deque<run::PartExecutor> _executors;
  std::deque<measure::Runner> _runners;
  double _usual_seconds = 0;
};

} // namespace flagcost::study
