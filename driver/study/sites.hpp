#pragma once

#include "measure/launch_executor.hpp"
#include "study/workload_stage.hpp"

namespace flagcost::study {

// The variables that all the scripts of a workload's runs get, the one that makes input included.
Environment variables_of(const recipe::Workload& workload, const fs::path& input, std::size_t cpus);

// Where each build of the workload runs. `common` holds what is the same for all.
measure::LaunchExecutor::Sites
sites_of(const Prepared& workload, const std::vector<Column>& columns, const measure::Site& common);

} // namespace flagcost::study
