#pragma once

#include "base/model/results.hpp"
#include "measure/run/executor.hpp"

// dlopen refuses a library that was linked with -z nodlopen, which the OpenSSF guide recommends.
namespace flagcost::verify {

// Names a library of the build in `tree` that the watched run asked dlopen for, although the
// variant links with that flag.
std::optional<std::string> refused_plug_in(const Variant& variant, const Workload& workload,
                                           const fs::path& tree, const run::Usage& used);

// Adds that flag as the cause, with the remedy, if a plug-in was refused or the failure quotes the
// loader's refusal.
Failure blame_nodlopen(Failure failure, const Variant& variant,
                       const std::optional<std::string>& plug_in);

} // namespace flagcost::verify
