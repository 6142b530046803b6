#include "base/support/environment.hpp"
#include "base/support/pattern.hpp"
#include "base/support/process.hpp"
#include "study/slurm/queue.hpp"

#include <unistd.h>

#include <cstdlib>

namespace flagcost::slurm {
namespace {

std::string call(const Strings& arguments) {
  if (find_programs(arguments.front()).empty()) {
    fail("{} is not on PATH; run this on a cluster's login node, or install slurm-client",
         arguments.front());
  }
  // These variables are removed. They would filter what squeue lists and scancel ends, or make
  // sbatch wait.
  Environment environment;
  for (const auto* name :
       {"SQUEUE_ACCOUNT", "SQUEUE_PARTITION", "SQUEUE_QOS", "SQUEUE_LICENSES", "SCANCEL_ACCOUNT",
        "SCANCEL_PARTITION", "SCANCEL_QOS", "SCANCEL_STATE", "SCANCEL_INTERACTIVE", "SCANCEL_BATCH",
        "SCANCEL_WCKEY", "SBATCH_WAIT"}) {
    environment[name] = std::nullopt;
  }
  const Captured reply =
      capture({.arguments = arguments, .environment = environment, .timeout_seconds = 300});
  if (!reply.ok()) {
    fail("{} {}: {}", arguments.front(), describe(reply.outcome),
         error_excerpt(reply.err + reply.out));
  }
  return reply.out;
}

std::string own_user() {
  return "--user=" + std::to_string(getuid());
}

} // namespace

void require_own_cluster(const Strings& options) {
  const auto is_elsewhere = [](const std::string& word) {
    const std::string name = word.substr(0, word.find('='));
    return word.starts_with("-M") || name == "--cluster" || name == "--clusters";
  };
  if (std::ranges::any_of(options, is_elsewhere) || std::getenv("SBATCH_CLUSTERS") != nullptr) {
    fail("--clusters and SBATCH_CLUSTERS would send the jobs where squeue and scancel do not look; "
         "set SLURM_CLUSTERS instead, which all three follow");
  }
}

std::size_t Slurm::largest_array() {
  // Indexes start at 0 and stay below MaxArraySize.
  const Pattern limit(R"((?:^MaxArraySize *= *|max_array_tasks=)(\d+))");
  double largest = 1000;
  for (const auto& line : lines(call({"scontrol", "show", "config"}))) {
    largest = std::min(largest, parse_number(limit.find(line, 1).value_or("")).value_or(largest));
  }
  if (largest < 1) {
    fail("this cluster allows no job arrays (MaxArraySize is 0); submit jobs with --shard K/N "
         "instead");
  }
  return static_cast<std::size_t>(largest);
}

std::string Slurm::submit(const Array& array) {
  Strings arguments{"sbatch", "--exclusive", "--nodes=1", "--no-requeue",
                    "--output=slurm-%A_%a.log"};
  append(arguments, array.options);
  // These come last, so that the user's options cannot replace them: flagcost finds its jobs by
  // them.
  append(arguments,
         {"--parsable", "--job-name=" + array.name, "--comment=" + array.comment,
          fmt::format("--array=0-{}", array.tasks - 1), "--chdir=" + array.log_folder.string()});
  append(arguments, array.script);
  return std::string(trim(split(call(arguments), ';').front()));
}

std::vector<Task> Slurm::tasks_named(const std::string& name) {
  std::vector<Task> tasks;
  for (const auto& line : lines(call({"squeue", "--noheader", "--all", "--array", "--states=all",
                                      own_user(), "--name=" + name, "--format=%k|%K|%F|%T|%r"}))) {
    const Strings fields = split(line, '|');
    // Tasks that were cancelled while they waited may have no index; they count as forgotten.
    if (const auto index = fields.size() >= 5 ? parse_number(fields[1]) : std::nullopt) {
      tasks.push_back({fields[0], static_cast<std::size_t>(*index), fields[2] + "_" + fields[1],
                       fields[3], fields[4]});
    }
  }
  return tasks;
}

void Slurm::cancel(const std::string& name) {
  call({"scancel", own_user(), "--name=" + name});
}

} // namespace flagcost::slurm
