#pragma once

#include "measure/launch_executor.hpp"
#include "study/workload_stage.hpp"

namespace flagcost::study {

// What is the same for all builds. `cpus` are those that it may use, the preferred one last.
measure::Site common_site(const recipe::Workload& workload, const fs::path& input,
                          const std::vector<int>& cpus, const MeasureSettings& settings,
                          Progress& progress);

// Runs the input step in `folder`. Returns why it failed, or nothing.
std::string make_input(const Prepared& workload, const std::string& baseline,
                       const fs::path& folder, Environment environment, double seconds);

// Where each build of the workload runs. `common` holds what is the same for all.
measure::LaunchExecutor::Sites
sites_of(const Prepared& workload, const std::vector<Column>& columns, const measure::Site& common);

} // namespace flagcost::study
