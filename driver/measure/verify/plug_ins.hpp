#pragma once

#include "base/model/results.hpp"
#include "measure/run/executor.hpp"

// dlopen refuses a library that was linked with -z nodlopen, which the OpenSSF guide recommends.
namespace flagcost::verify {

// Finds a library of the build in `tree` that the run asked dlopen for, although the variant links
// with that flag. Returns what happened, with the remedy.
std::optional<std::string> describe_refused_plug_in(const Variant& variant,
                                                    const Workload& workload, const fs::path& tree,
                                                    const run::Usage& used);

// The same, if the reason for a failure quotes the loader's refusal.
std::optional<std::string> describe_refusal_in(const Variant& variant, const std::string& reason);

} // namespace flagcost::verify
