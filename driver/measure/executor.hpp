#pragma once

#include "measure/output.hpp"

namespace flagcost::measure {

struct RunRequest {
  std::string variant;
  unsigned layout = 0;
  double relative_length = 1; // in lockstep, a longer run gets longer turns, so all end together
};

struct Attempt {
  Status status = Status::ok;
  std::string reason;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  std::int64_t peak_kib = 0;
  int survivors = 0;
  std::vector<Sample> samples;
  Output output;
};

// Runs builds of one workload. The seam that lets scheduling be tested without a clock.
class Executor {
public:
  virtual ~Executor() = default;

  virtual Attempt run_alone(const RunRequest& request) = 0;
  // All at once on one core, taking turns in the order given.
  virtual std::vector<Attempt> run_in_lockstep(const std::vector<RunRequest>& requests) = 0;
};

} // namespace flagcost::measure
