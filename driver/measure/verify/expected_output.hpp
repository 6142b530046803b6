#pragma once

#include "measure/run/output.hpp"

namespace flagcost::verify {

// Returns a failure unless a variant's output is the one that its baseline gave first.
std::optional<Failure> compare_output(const Variant& variant, const run::Output& output,
                                      const run::Output& expected);

} // namespace flagcost::verify
