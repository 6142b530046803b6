#include "study/build_stage.hpp"

#include "support/parallel.hpp"
#include "support/quantity.hpp"

#include <fmt/core.h>

namespace flagcost::study {
namespace {

struct Task {
  build::Job job;
  std::string name;
  build::Build* result = nullptr;
};

std::vector<Task> tasks_for(std::vector<Prepared>& workloads, const std::vector<Column>& columns,
                            const MeasureSettings& settings) {
  const unsigned layouts = settings.layouts;
  std::vector<Task> tasks;
  // Variant by variant, so that the time of every workload's build is known early.
  for (const auto& column : columns) {
    for (auto& workload : workloads) {
      if (!workload.source || !column.flags.unsupported.empty()) {
        continue;
      }
      auto& builds = workload.builds[column.record.name];
      builds.resize(layouts);
      for (unsigned layout = 0; layout < layouts; ++layout) {
        const unsigned seed = layouts > 1 ? layout + 1 : 0;
        const auto ready = workload.ready_builds.find(column.record.name);
        tasks.push_back({{workload.recipe,
                          ready == workload.ready_builds.end() ? &*workload.source : &ready->second,
                          column.toolchain.get(), column.flags, seed, settings.long_step_seconds()},
                         fmt::format("{} under {}{}", workload.recipe->name, column.record.name,
                                     seed > 0 ? fmt::format(", layout {}", seed) : ""),
                         &builds[layout]});
      }
    }
  }
  return tasks;
}

// Counts finished builds, and estimates the rest from the mean cost of each workload's so far.
class Tally {
public:
  explicit Tally(const std::vector<Task>& tasks) : _total(tasks.size()) {
    for (const auto& task : tasks) {
      ++_workloads[task.job.workload].waiting;
    }
  }

  void count(const Task& task, Progress& progress) {
    const std::lock_guard lock(_mutex);
    Costs& costs = _workloads[task.job.workload];
    --costs.waiting;
    ++_done;
    if (task.result->cached) {
      ++_cached;
      return;
    }
    ++costs.made;
    costs.cpu_seconds += task.result->cpu_seconds;
    const char* const made = task.job.toolchain ? "built" : "copied";
    progress.say(fmt::format("[{}/{}] {} {}{}", _done, _total,
                             task.result->failure.empty() ? made : "FAILED to build", task.name,
                             time_left()));
  }

  std::string summary() const {
    return fmt::format("{}: {} from the cache, {} made in {}", counted(_total, "build"), _cached,
                       _total - _cached, format_duration(_clock.seconds()));
  }

private:
  struct Costs {
    std::size_t waiting = 0;
    std::size_t made = 0;
    double cpu_seconds = 0;
  };

  // Empty until each workload that still waits has been built once.
  std::string time_left() const {
    double spent = 0;
    double left = 0;
    for (const auto& [workload, costs] : _workloads) {
      if (costs.made == 0 && costs.waiting > 0) {
        return "";
      }
      spent += costs.cpu_seconds;
      left += costs.cpu_seconds * static_cast<double>(costs.waiting) /
              static_cast<double>(std::max<std::size_t>(costs.made, 1));
    }
    return left > 0 ? fmt::format(" (about {} of building left)",
                                  format_duration(_clock.seconds() * left / spent))
                    : "";
  }

  std::mutex _mutex;
  Stopwatch _clock;
  std::size_t _total;
  std::size_t _done = 0;
  std::size_t _cached = 0;
  std::map<const recipe::Workload*, Costs> _workloads;
};

} // namespace

void build_all(std::vector<Prepared>& workloads, const std::vector<Column>& columns,
               const MeasureSettings& settings, const build::Builder& builder, unsigned jobs,
               Progress& progress) {
  // The shim keeps the compilers of all builds to `jobs`. Several builds at once fill the gaps
  // that configuring and linking leave.
  constexpr unsigned most_at_once = 8;
  const std::vector<Task> tasks = tasks_for(workloads, columns, settings);
  Tally tally(tasks);
  parallel_for(tasks.size(), std::min(jobs, most_at_once), [&](std::size_t index) {
    const Task& task = tasks[index];
    progress.status("building " + task.name);
    *task.result = builder.build(task.job);
    tally.count(task, progress);
  });
  progress.say(tally.summary());
}

} // namespace flagcost::study
