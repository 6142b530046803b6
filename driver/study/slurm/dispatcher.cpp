#include "study/slurm/dispatcher.hpp"

#include "base/support/interrupt.hpp"
#include "base/support/process.hpp"
#include "base/support/quantity.hpp"

#include <thread>

namespace flagcost::slurm {
namespace {

void sleep_interruptibly(double seconds) {
  for (const Stopwatch clock; clock.seconds() < seconds;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    throw_if_interrupted();
  }
}

} // namespace

Dispatcher::Dispatcher(Queue& queue, JobFolder& folder, const Study& study, fs::path script,
                       Strings options, Progress& progress)
    : _queue(queue), _folder(folder), _study(study), _script(std::move(script)),
      _options(std::move(options)), _progress(progress) {
  for (std::size_t type = 0; type < folder.state.constraints.size(); ++type) {
    for (unsigned shard = 1; shard <= study.workloads.size(); ++shard) {
      _open.push_back({type, shard});
    }
  }
  close_finished_jobs();
}

void Dispatcher::close_finished_jobs() {
  std::erase_if(_open, [&](const Job& job) { return fs::exists(_folder.result_of(job)); });
}

// A job that was submitted several times has several tasks. One that has not ended is preferred,
// and otherwise the one from the latest batch.
std::map<Job, Task> Dispatcher::latest_tasks() const {
  const auto& batches = _folder.state.batches;
  const auto rank = [](const Task& task) {
    return std::pair(!task.has_ended(), parse_number(task.comment));
  };
  std::map<Job, Task> tasks;
  for (const auto& task : _queue.tasks_named(_folder.state.name)) {
    const double number = parse_number(task.comment).value_or(-1);
    const auto batch = static_cast<std::size_t>(std::max(number, 0.0));
    if (number >= 0 && batch < batches.size() && task.index < batches[batch].size()) {
      Task& best = tasks.try_emplace(batches[batch][task.index], task).first->second;
      best = std::ranges::max(best, task, {}, rank);
    }
  }
  return tasks;
}

// A network file system may show a new file only after a while.
bool Dispatcher::awaits_its_file(const Job& job, const Task& task) {
  constexpr double most_seconds = 90;
  return task.state == "COMPLETED" && _tries.contains(job) &&
         _since_completed[job].seconds() < most_seconds;
}

bool Dispatcher::gets_another_try(const Job& job, const Task* task) {
  constexpr int most_tries = 3;
  if (!task && _tries[job] == 0) {
    return true;
  }
  std::string cause = "is gone from the queue, and left no result";
  if (task) {
    const fs::path log = _folder.path() / fmt::format("slurm-{}.log", task->id);
    const std::string said =
        fs::exists(log) && task->state == "FAILED" ? error_excerpt(read_tail(log, 4096)) : "";
    cause = fmt::format("{} ended as {}{}{} (see {})", task->id, task->state,
                        said.empty() ? "" : ": ", said, log.string());
  }
  const bool timed_out = task && task->state == "TIMEOUT" && _tries[job] > 0;
  const bool again = _tries[job] < most_tries && !timed_out;
  _progress.warn(fmt::format("{}: the job {}; {}", _study.workloads[job.shard - 1].name, cause,
                             again ? "submitting it again" : "giving up"));
  if (!again) {
    _given_up[job] = fmt::format("the job {}; {}--resume submits it again", cause,
                                 timed_out ? "with a higher --time-limit, " : "");
  }
  return again;
}

void Dispatcher::submit(const std::vector<Job>& jobs) {
  const std::size_t largest = _queue.largest_array();
  for (auto first = jobs.begin(), end = first; first != jobs.end(); first = end) {
    Array array{.name = _folder.state.name,
                .comment = std::to_string(_folder.state.batches.size()),
                .log_folder = _folder.path(),
                .options = _options,
                .script = {_script.string(), std::to_string(first->type)}};
    for (; end != jobs.end() && end->type == first->type && array.tasks < largest;
         ++end, ++array.tasks) {
      array.script.push_back(std::to_string(end->shard));
    }
    if (const std::string& constraint = _folder.state.constraints[first->type];
        !constraint.empty()) {
      array.options.push_back("--constraint=" + constraint);
    }
    // The batch is saved first, so that the tasks are known even if sbatch's answer is lost.
    _folder.state.batches.emplace_back(first, end);
    _folder.save();
    _progress.say(fmt::format("submitted {} as the array {}", counted(array.tasks, "job"),
                              _queue.submit(array)));
    std::for_each(first, end, [&](const Job& job) {
      ++_tries[job];
      _since_completed.erase(job);
    });
  }
}

bool Dispatcher::poll() {
  if (_open.empty()) {
    return false;
  }
  // The queue is read before the files, so that a job that ends in between is not taken for lost.
  const std::map<Job, Task> tasks = latest_tasks();
  close_finished_jobs();
  std::vector<Job> due;
  std::size_t running = 0;
  Strings reasons;
  for (const Job& job : _open) {
    const auto found = tasks.find(job);
    const Task* task = found == tasks.end() ? nullptr : &found->second;
    if (task && task->state == "PENDING") {
      append_new(reasons, {task->reason});
    } else if (task && (!task->has_ended() || awaits_its_file(job, *task))) {
      ++running;
    } else if (gets_another_try(job, task)) {
      due.push_back(job);
    }
  }
  std::erase_if(_open, [&](const Job& job) { return _given_up.contains(job); });
  if (!due.empty()) {
    submit(due);
  }
  std::erase(reasons, "None");
  const std::size_t total = _folder.state.constraints.size() * _study.workloads.size();
  _progress.status(fmt::format("{} of {} done, {} running, {} waiting{}",
                               total - _open.size() - _given_up.size(), counted(total, "job"),
                               running, _open.size() - running,
                               reasons.empty() ? "" : " (" + join(reasons, ", ") + ")"));
  return !_open.empty();
}

void Dispatcher::watch() {
  constexpr double most_seconds = 900;
  const Stopwatch clock;
  double last_answer = 0;
  bool warned = false;
  while (!_open.empty()) {
    // Slurm's manual asks for few requests, so they get rarer the longer the study takes.
    sleep_interruptibly(std::clamp(clock.seconds() / 20, 1.0, 60.0));
    try {
      poll();
      last_answer = clock.seconds();
      warned = false;
    } catch (const Error& error) {
      if (!std::exchange(warned, true)) {
        _progress.warn(fmt::format("{}; jobs that run go on, and flagcost waits up to {} for Slurm",
                                   error.what(), format_duration(most_seconds)));
      }
      if (clock.seconds() - last_answer > most_seconds) {
        throw;
      }
      close_finished_jobs();
    }
  }
}

} // namespace flagcost::slurm
