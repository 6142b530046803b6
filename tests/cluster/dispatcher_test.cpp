#include "helpers/helpers.hpp"
#include "study/slurm/dispatcher.hpp"

namespace flagcost::slurm {
namespace {

using Catch::Contains;

// A queue whose tasks wait until the test changes their state.
class FakeQueue : public Queue {
public:
  std::size_t largest_array() override { return array_limit; }

  std::string submit(const Array& array) override {
    arrays.push_back(array);
    for (std::size_t index = 0; index < array.tasks; ++index) {
      tasks.push_back(
          {array.comment, index, fmt::format("{}_{}", arrays.size(), index), "PENDING"});
    }
    if (std::exchange(loses_answer, false)) {
      fail("sbatch timed out");
    }
    return std::to_string(arrays.size());
  }

  std::vector<Task> tasks_named(const std::string& /*name*/) override { return tasks; }
  void cancel(const std::string& /*name*/) override { tasks.clear(); }

  std::size_t array_limit = 1000;
  bool loses_answer = false;
  std::vector<Array> arrays;
  std::vector<Task> tasks;
};

// A study of the workloads a, b and c on a cluster.
struct Submission {
  explicit Submission(const Strings& constraints = {""})
      : jobs(folder / "result.db", {.name = "study", .constraints = constraints}) {}

  Dispatcher dispatcher() { return {queue, jobs, study, "job.sh", {"--time=5"}, progress}; }
  void finish(unsigned shard) const { write_file(jobs.result_of({0, shard}), ""); }

  TemporaryFolder folder;
  JobFolder jobs;
  Study study{.workloads = {{.name = "a"}, {.name = "b"}, {.name = "c"}}};
  FakeQueue queue;
  Progress progress;
};

} // namespace

TEST_CASE("jobs go out in arrays that fit the limit, each for one type of node") {
  Submission submission({"zen", "ice"});
  submission.queue.array_limit = 2;
  Dispatcher dispatcher = submission.dispatcher();
  CHECK(dispatcher.poll());
  CHECK(dispatcher.poll());
  Strings submitted;
  for (const auto& array : submission.queue.arrays) {
    submitted.push_back(join(array.options, " ") + " " + join(array.script, " "));
  }
  CHECK(submitted ==
        Strings{"--time=5 --constraint=zen job.sh 0 1 2", "--time=5 --constraint=zen job.sh 0 3",
                "--time=5 --constraint=ice job.sh 1 1 2", "--time=5 --constraint=ice job.sh 1 3"});
}

TEST_CASE("a job that fails is submitted three times in all, and its log says why") {
  Submission submission;
  submission.finish(1);
  submission.finish(3);
  write_file(submission.jobs.path() / "slurm-3_0.log", "flagcost: the disk is on fire\n");
  Dispatcher dispatcher = submission.dispatcher();
  for (int polls = 0; polls < 10 && dispatcher.poll(); ++polls) {
    submission.queue.tasks.back().state = "FAILED";
  }
  CHECK(submission.queue.arrays.size() == 3);
  REQUIRE(dispatcher.given_up().size() == 1);
  CHECK_THAT(dispatcher.given_up().at({0, 2}), Contains("the disk is on fire"));
}

TEST_CASE("a job that ran out of time is not submitted again until the study is resumed") {
  Submission submission;
  Dispatcher dispatcher = submission.dispatcher();
  dispatcher.poll();
  submission.finish(1);
  submission.finish(2);
  submission.queue.tasks.back().state = "TIMEOUT";
  CHECK_FALSE(dispatcher.poll());
  CHECK_THAT(dispatcher.given_up().at({0, 3}), Contains("--time-limit"));
  CHECK(submission.queue.arrays.size() == 1);

  CHECK(submission.dispatcher().poll());
  CHECK(submission.queue.arrays.back().script == Strings{"job.sh", "0", "3"});
}

TEST_CASE("a completed job gets time for its file to appear, and a forgotten one runs again") {
  Submission submission;
  Dispatcher dispatcher = submission.dispatcher();
  dispatcher.poll();
  submission.queue.tasks.front().state = "COMPLETED";
  submission.queue.tasks.pop_back();
  CHECK(dispatcher.poll());
  REQUIRE(submission.queue.arrays.size() == 2);
  CHECK(submission.queue.arrays.back().script == Strings{"job.sh", "0", "3"});
  for (const unsigned shard : {1U, 2U, 3U}) {
    submission.finish(shard);
  }
  CHECK_FALSE(dispatcher.poll());
  CHECK(dispatcher.given_up().empty());
}

TEST_CASE("jobs are not submitted twice when the answer to a submission is lost") {
  Submission submission;
  submission.queue.loses_answer = true;
  CHECK_THROWS_WITH(submission.dispatcher().poll(), Contains("timed out"));
  submission.jobs.state = JobFolder::read_state(submission.folder / "result.db").value();
  CHECK(submission.dispatcher().poll());
  CHECK(submission.queue.arrays.size() == 1);
}

TEST_CASE("a job folder that names no format holds a study of format 1") {
  const TemporaryFolder folder;
  write_file(folder / "r.db.jobs/state.json", R"({"name": "old", "study": "{}", "batches": []})");
  CHECK(JobFolder::read_state(folder / "r.db").value().format == 1);
}

} // namespace flagcost::slurm
