#include "study/build_stage.hpp"

#include "support/parallel.hpp"
#include "support/quantity.hpp"

#include <fmt/core.h>

namespace flagcost::study {
namespace {

struct Task {
  builder::Job job;
  std::string name;
  builder::Build* result = nullptr;
};

std::vector<Task> tasks_for(std::vector<Prepared>& workloads, const std::vector<Column>& columns,
                            unsigned layouts) {
  std::vector<Task> tasks;
  for (auto& workload : workloads) {
    for (const auto& column : columns) {
      if (!workload.source || !column.flags.unsupported.empty()) {
        continue;
      }
      auto& builds = workload.builds[column.record.name];
      builds.resize(layouts);
      for (unsigned layout = 0; layout < layouts; ++layout) {
        const unsigned seed = layouts > 1 ? layout + 1 : 0;
        tasks.push_back(
            {{workload.recipe, &*workload.source, column.toolchain.get(), column.flags, seed},
             fmt::format("{} under {}{}", workload.recipe->name, column.record.name,
                         seed > 0 ? fmt::format(", layout {}", seed) : ""),
             &builds[layout]});
      }
    }
  }
  return tasks;
}

} // namespace

void build_all(std::vector<Prepared>& workloads, const std::vector<Column>& columns,
               unsigned layouts, const builder::Builder& builder, unsigned jobs,
               Progress& progress) {
  // The shim keeps the compilers of all builds to `jobs`. Several builds at once fill the gaps
  // that configuring and linking leave.
  constexpr unsigned most_at_once = 8;
  const std::vector<Task> tasks = tasks_for(workloads, columns, layouts);
  const Stopwatch clock;
  std::atomic<std::size_t> ended = 0;
  std::atomic<std::size_t> cached = 0;
  parallel_for(tasks.size(), std::min(jobs, most_at_once), [&](std::size_t index) {
    const Task& task = tasks[index];
    progress.status("building " + task.name);
    *task.result = builder.build(task.job);
    const std::size_t reused = cached += task.result->cached ? 1 : 0;
    const std::size_t done = ++ended;
    if (task.result->cached) {
      return;
    }
    const double left = clock.seconds() * static_cast<double>(tasks.size() - done) /
                        static_cast<double>(std::max<std::size_t>(done - reused, 1));
    progress.say(fmt::format(
        "[{}/{}] {} {}{}", done, tasks.size(),
        task.result->failure.empty() ? "built" : "FAILED to build", task.name,
        done < tasks.size() ? fmt::format(" (about {} of building left)", format_duration(left))
                            : ""));
  });
  progress.say(fmt::format("{}: {} from the cache, {} made in {}", counted(tasks.size(), "build"),
                           cached.load(), tasks.size() - cached, format_duration(clock.seconds())));
}

} // namespace flagcost::study
