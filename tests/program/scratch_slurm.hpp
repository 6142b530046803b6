#pragma once

#include "program/sandbox.hpp"

namespace flagcost::test {

// A real Slurm for the commands of one sandbox, on the loopback interface only. Its one node has
// the features `red` and `blue`, and an array holds two tasks. The daemons end with this object.
class ScratchSlurm {
public:
  explicit ScratchSlurm(const Sandbox& box);

  // If not, the test has been told why it is skipped.
  bool is_up() const { return _up; }
  void stop_controller();
  void start_controller();
  // "JOB_TASK STATE" for each task that Slurm remembers.
  Strings tasks(const std::string& states = "all") const;

private:
  std::string start();
  Command daemon(const std::string& script) const;

  const Sandbox& _box;
  std::optional<Process> _munge;
  std::optional<Process> _controller;
  std::optional<Process> _node;
  bool _up = false;
};

} // namespace flagcost::test
