#pragma once

#include "run/output.hpp"

namespace flagcost::verify {

// Remembers the first output of each baseline, which all later runs of it and of its variants must
// repeat.
class ExpectedOutput {
public:
  // Returns a failure if the output is another.
  std::optional<Failure> check(const Variant& variant, const run::Output& output);

private:
  std::map<std::string, run::Output> _by_baseline;
};

} // namespace flagcost::verify
