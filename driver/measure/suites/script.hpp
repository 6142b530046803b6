#pragma once

#include "measure/suites/harness.hpp"

namespace flagcost::suites {

// A workload's timed script, with the places at which it calls suites.
class Script {
public:
  struct Suite {
    const Harness* harness = nullptr;
    Call call;
    std::size_t start = 0; // within the script
    std::size_t end = 0;   // of its pipeline
  };

  // Looks at the programs and Python scripts that the commands name, in the build's `tree` and in
  // the folders of the run. If the workload names a harness and none is seen to use it, the last
  // command is taken for the suite.
  Script(const Workload& workload, const fs::path& tree);

  const std::vector<Suite>& suites() const { return _suites; }
  // Why the suites' benchmarks would not stand for the script's work, if that is so.
  const std::optional<std::string>& objection() const { return _objection; }

  // Returns the script with this command in place of one suite, and without the other suites.
  std::string with_command(const Suite& suite, const std::string& command) const;

private:
  std::string _text;
  std::vector<Suite> _suites;
  std::optional<std::string> _objection;
};

} // namespace flagcost::suites
