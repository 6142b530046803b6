#pragma once

#include "base/model/study.hpp"
#include "build/builder/builder.hpp"

namespace flagcost::run {

// Says how a study's workload is built under a variant. A prebuilt variant has no toolchain. The
// request points to `workload`, `source` and `toolchain`.
build::BuildRequest request_for(const Study& study, const Workload& workload,
                                const Variant& variant, const source::Snapshot& source,
                                const build::Toolchain* toolchain,
                                const build::LibraryFiles& libraries = {});

} // namespace flagcost::run
