#include "base/host/host.hpp"
#include "helpers/helpers.hpp"
#include "helpers/results.hpp"
#include "measure/run/process_executor.hpp"

namespace flagcost::test {

TEST_CASE("unless the user sets it, the limit for a run follows the baseline's time") {
  const bool follows_baseline = GENERATE(true, false);
  const TemporaryFolder folder;
  Study study = small_study({"base", "slow", "stuck"});
  study.settings = {.timeout_seconds = 0.3, .timeout_follows_baseline = follows_baseline};
  Workload& workload = study.workloads.front();
  workload.run.script = R"sh(sleep "$(cat "$BUILD/seconds")")sh";
  workload.metrics = {{.name = "time"}};
  run::BuildTrees trees;
  for (const auto& [variant, seconds] :
       {std::pair{"base", "0.03"}, {"slow", "0.6"}, {"stuck", "1000"}}) {
    write_file((trees[variant] = folder / variant / "tree") / "seconds", seconds);
  }
  fs::create_directory(folder / "tmp");
  Progress progress;
  run::ProcessExecutor executor(study, workload, trees, usable_cpus(), folder.path(), progress);
  const auto status_of = [&](const std::string& variant) {
    const run::Attempt attempt = executor.run({{variant}}, run::time_by_wall_clock).front();
    return attempt.failure ? attempt.failure->status : Status::ok;
  };
  status_of("base");
  CHECK(status_of("slow") == (follows_baseline ? Status::ok : Status::timeout));
  CHECK(status_of("stuck") == Status::timeout);
}

} // namespace flagcost::test
