#pragma once

#include "study/slurm/job_folder.hpp"

namespace flagcost::slurm {

// Merges the results that the jobs of one type of node have left. `given_up` are the jobs that left
// none, with the reasons. `shard` is any shard of the study. Throws Error if a job ran on other
// sources than the study has.
Results collect_results(const JobFolder& folder, const std::map<Job, std::string>& given_up,
                        std::size_t type, const Study& study, Shard shard);

// Writes the merged results, and keeps what has been added to an earlier file of that name.
void store_collected(const fs::path& file, Results results, const JobFolder& folder);

} // namespace flagcost::slurm
