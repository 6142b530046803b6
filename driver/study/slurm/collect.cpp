#include "study/slurm/collect.hpp"

#include "results/store/result_file.hpp"
#include "study/steps/merge.hpp"

namespace flagcost::slurm {

Results collect_results(const JobFolder& folder, const std::map<Job, std::string>& given_up,
                        std::size_t type, const Study& study, Shard shard) {
  std::vector<study::MergeInput> parts;
  std::map<unsigned, std::string> lacking;
  for (unsigned number = 1; number <= study.workloads.size(); ++number) {
    const Job job{type, number};
    // A job that was given up on --resume keeps the results that it had.
    const fs::path result = folder.result_of(job);
    const std::string file = given_up.contains(job) ? JobFolder::earlier_result(result) : result;
    if (given_up.contains(job) && !fs::exists(file)) {
      lacking[number] = given_up.at(job);
      continue;
    }
    const Study& own =
        parts.emplace_back(study::MergeInput{file, read_results(file)}).results.study;
    const std::string& planned = study.workloads[number - 1].provenance.source_sha256;
    if (own.shard.plan_sha256 != shard.plan_sha256 || own.workloads.size() != 1 ||
        (!planned.empty() && !own.workloads.front().provenance.source_sha256.empty() &&
         own.workloads.front().provenance.source_sha256 != planned)) {
      fail("{} ran on a recipe or source that changed while it waited; undo the change, delete "
           "that file, and use --resume",
           file);
    }
  }
  // Jobs without results borrow the machine of one that has some. The login node's would be wrong.
  Study frame = parts.empty() ? study : parts.front().results.study;
  frame.machine = parts.empty() ? Facts() : frame.machine;
  for (const auto& [number, reason] : lacking) {
    shard.number = number;
    frame.shard = shard;
    frame.workloads = {study.workloads[number - 1]};
    parts.push_back({"", study::without_results(frame, reason)});
  }
  Results results = study::merge(std::move(parts));
  results.study.command_line = folder.state.command_line;
  results.study.cache = study.cache;
  return results;
}

void store_collected(const fs::path& file, Results results, const JobFolder& folder) {
  if (fs::exists(file)) {
    const Results earlier = read_results(file);
    if (earlier.runs.size() > results.runs.size()) {
      fail("{} has runs that its jobs lack, and they would be lost; rename that file, or delete {} "
           "to go on without Slurm",
           file.string(), folder.path().string());
    }
    results.explanations = earlier.explanations;
  }
  write_results(file, results);
}

} // namespace flagcost::slurm
