#include "program/scratch_slurm.hpp"
#include "results/store/result_file.hpp"

#include <algorithm>
#include <csignal>

namespace flagcost::test {
namespace {

// The second workload's runs wait until `go` exists, and say which job they are.
constexpr std::string_view waits_for_go = R"(if [ "$size" = 2 ]; then
  echo "$SLURM_JOB_ID" >>"$SANDBOX/waiting"
  until [ -e "$SANDBOX/go" ]; do sleep 0.1; done
fi)";

bool is_waiting(const Sandbox& box) {
  return eventually([&] { return try_read_file(box / "waiting").value_or("").ends_with('\n'); });
}

} // namespace

TEST_CASE(
    "a study through Slurm equals a local one, though a job is killed and the controller stops") {
  const Sandbox box("a home");
  const Sandbox plain; // Slurm's own configuration cannot have spaces
  ScratchSlurm slurm(plain);
  if (!slurm.is_up()) {
    return;
  }
  fs::create_directory_symlink(plain / "slurm", box / "slurm");
  box.write_three_workloads(std::string(waits_for_go));
  const Background flagcost(box, "three.toml --runs 2 --slurm --partition p --time-limit 10 "
                                 "--sbatch=--nice=5 -o r.db --format json");
  REQUIRE(is_waiting(box));
  CHECK_THAT(box.sh("scontrol show job $(cat waiting)").out,
             Contains("OverSubscribe=NO") && Contains("TimeLimit=00:10:00") && Contains("Nice=5"));
  box.sh("scancel $(squeue -h -t running -o %i)").exits(0);
  const bool is_retried = eventually([&] { return lines(read_file(box / "waiting")).size() == 2; });
  INFO(read_file(box / "err") << read_file(box / "out"));
  REQUIRE(is_retried);

  slurm.stop_controller();
  CHECK(eventually([&] { return contains(read_file(box / "err"), "waits up to"); }));
  slurm.start_controller();
  box.write("go", "");
  CHECK(flagcost.exit_status() == 0);
  CHECK_THAT(read_file(box / "err"), Contains("ended as CANCELLED"));
  REQUIRE(eventually([&] { return !slurm.tasks().empty(); }));
  CHECK(slurm.tasks().size() == 4);

  const Json report = Json::parse(read_file(box / "out"));
  CHECK(figures_of(report) == figures_of(box.run("three.toml").exits(0).json()));
  CHECK(report.at("workloads").at(2).at("node") == "localhost");
  CHECK(box.sh("flagcost report r.db --format json").exits(0).json().at("rows") ==
        report.at("rows"));
}

TEST_CASE("tests spread over Slurm, a job for each workload") {
  const Sandbox box;
  const ScratchSlurm slurm(box);
  if (!slurm.is_up()) {
    return;
  }
  box.write("two.toml", R"([workload.sound]
source = "app"
build = "cc app.c -o app"
test = "./app"
run = "false"
[workload.broken]
source = "app"
build = "cc app.c -o app"
test = 'echo $SLURM_JOB_ID >>"$SANDBOX/jobs"; ./app x | grep 100'
run = "false"
)");
  const Json report =
      box.sh("flagcost test -w two.toml -v other=-DCOST=1 --slurm -o r.db --format json")
          .exits(1)
          .json();
  CHECK(report.at("workloads").at("sound").at("variants").at("other").at("status") == "ok");
  CHECK(report.at("variants").at("other").at("failures").at(0).at("workload") == "broken");
  CHECK(parse_number(lines(read_file(box / "jobs")).front()));
}

TEST_CASE("Ctrl-C cancels a study's own jobs, and --resume submits only what is missing") {
  const Sandbox box;
  const ScratchSlurm slurm(box);
  if (!slurm.is_up()) {
    return;
  }
  box.write_three_workloads(std::string(waits_for_go));
  box.sh("sbatch --hold --wrap true").exits(0);
  const Background flagcost(box, "three.toml --runs 2 --slurm -o r.db");
  REQUIRE(is_waiting(box));
  CHECK_THAT(box.sh("flagcost run --resume -o r.db").exits(2).err, Contains("another flagcost"));
  flagcost.send(SIGINT);
  CHECK(flagcost.exit_status() == 130);
  CHECK(eventually(
      [&] { return slurm.tasks("pending,running,completing") == Strings{"1 PENDING"}; }));

  CHECK_THAT(box.run("three.toml --slurm -o r.db --resume -v baseline").exits(2).err,
             Contains("cannot resume"));
  const auto first_result = fs::last_write_time(box / "r.db.jobs/0-1.db");
  box.write("go", "");
  CHECK(box.sh("flagcost run --resume -o r.db --format json").exits(0).cell("slow", 1).at("n") ==
        2);
  CHECK(fs::last_write_time(box / "r.db.jobs/0-1.db") == first_result);
}

TEST_CASE("a detached study on two types of node gives a machine × variant report") {
  const Sandbox box;
  const ScratchSlurm slurm(box);
  if (!slurm.is_up()) {
    return;
  }
  box.write_study();
  CHECK(box.run("study.toml --slurm --constraint red --constraint blue --detach -o r.db")
            .exits(0)
            .out.empty());
  const Reply reply = box.sh("flagcost run --resume -o r.db").exits(0);
  CHECK(reply.cell("blue: slow").at("slowdown").get<double>() == Approx(1.5));
  CHECK(reply.json().at("variants").at(3).at("baseline") == "blue: baseline");
  CHECK(slurm.tasks().size() == 2);
}

TEST_CASE("a resume through Slurm tries failed cells again, measures longer and loses nothing") {
  const Sandbox box;
  const ScratchSlurm slurm(box);
  if (!slurm.is_up()) {
    return;
  }
  box.write_three_workloads(R"([ "$size" != 2 ] || [ -e "$SANDBOX/go" ] || sleep 60)");
  box.run("three.toml --slurm --timeout 2s --detach -o r.db").exits(0);
  CHECK_THAT(box.sh("flagcost cache --cache cache --prune").exits(0).out,
             Contains("Kept the sources") && Contains("r.db.jobs"));
  const std::string resume = "flagcost run --resume -o r.db --format json";
  CHECK(box.sh(resume).exits(3).cell("baseline", 1).at("status") == "timeout");
  CHECK(slurm.tasks().size() == 3);
  const Results collected = read_results(box / "r.db");
  ResultFile::reopen(box / "r.db")
      .set_explanation({.workload = collected.study.workloads.front().name, .variant = "slow"});

  box.write("go", "");
  const Reply retried = box.sh(resume).exits(0);
  CHECK(retried.cell("slow", 1).at("n") == 2);
  CHECK_THAT(retried.err, Contains("submitted 1 job") && !Contains("ended as"));

  box.sh(resume + " --runs 3 --slurm --detach").exits(0);
  const Reply longer = box.sh(resume).exits(0);
  CHECK_THAT(longer.err, !Contains("submitted"));
  CHECK(longer.cell("slow", 0).at("n") == 3);
  CHECK(longer.cell("slow", 1).at("n") == 3);
  const Results resumed = read_results(box / "r.db");
  CHECK(resumed.explanations.size() == 1);
  CHECK(resumed.runs.front().wall_seconds == collected.runs.front().wall_seconds);
  CHECK_THAT(box.sh("flagcost cache --cache cache --prune").exits(0).out, !Contains("Kept"));
}

TEST_CASE("a job that always fails, a refusal and a controller that is down each get a message") {
  const Sandbox box;
  ScratchSlurm slurm(box);
  if (!slurm.is_up()) {
    return;
  }
  box.write_study();
  check_failed(
      box.run("study.toml --slurm --sbatch=--export=PATH=/nowhere -o r.db").exits(3).cell("slow"),
      "missing", "ended as FAILED");
  CHECK(slurm.tasks().size() == 3);
  CHECK_THAT(box.run("study.toml --slurm --partition nowhere").exits(2).err, Contains("partition"));
  CHECK_THAT(box.run("study.toml --slurm --sbatch=--clusters=far -o far.db").exits(2).err,
             Contains("SLURM_CLUSTERS"));
  CHECK_FALSE(fs::exists(box / "far.db.jobs"));
  slurm.stop_controller();
  CHECK_THAT(box.run("study.toml --slurm -o down.db").exits(2).err, Contains("controller"));
  CHECK_FALSE(fs::exists(box / "down.db.jobs"));
}

} // namespace flagcost::test
