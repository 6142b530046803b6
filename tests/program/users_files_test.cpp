// flagcost deletes and changes only what it has made.
#include "base/support/hash.hpp"
#include "base/support/pattern.hpp"
#include "base/support/shell_words.hpp"
#include "base/support/trace_log.hpp"
#include "program/sandbox.hpp"

#include <csignal>

namespace flagcost::test {
namespace {

// Any change to a file, even of its mode or its links, gives it another time.
std::map<std::string, std::string> snapshot_of(const fs::path& folder) {
  std::map<std::string, std::string> states;
  for (const fs::path& path : entries_below(folder)) {
    states[path.lexically_relative(folder)] =
        fmt::format("{} {}", change_time(path),
                    fs::is_regular_file(fs::symlink_status(path)) ? sha256_of_file(path) : "");
  }
  return states;
}

// Returns the folders that a message says were kept.
std::string kept_folders_in(const std::string& message) {
  const auto places = Pattern("is kept in (/.*)").find(message, 1);
  INFO(message);
  REQUIRE(places);
  return replace_all(*places, " and ", " ");
}

void check_content_is_in(const Sandbox& box, const std::string& folders) {
  INFO(folders);
  CHECK_THAT(box.sh("find " + folders + " -type f -exec zcat -f {} +").exits(0).out,
             Contains("precious"));
}

const std::string two_variants = "-v b=-DTAG=2 ";

} // namespace

TEST_CASE("ordinary commands change nothing in the folder that they work on") {
  const Sandbox box;
  box.write("app/Makefile", "app: app.c\nclean:\n\trm -f app\n");
  box.write_study();
  box.sh(R"sh(set -e; mkdir mine out; mv app study.toml mine; cd mine
seq 1000 >data; echo SECRET=1 >app/.env; ln -s ../data app/data; ln -s nowhere dangling
mkdir old new; cc app/app.c -o old/app; cc -fstack-protector-all app/app.c -o new/app
tar czf new.tgz new; printf '[[require]]\nmitigations = ["pie"]\n' >policy.toml
flagcost run study.toml --runs 2 -o a.db; flagcost run study.toml --runs 2 --shard 1/1 -o shard.db
for name in a.db-wal a.db-shm b.db-wal c.db-journal d.db.jobs/job.sh builds/0123456789abcdef0123/x \
  sources/$(sha256sum <data | cut -c-64)/x tmp/flagcost-backup/x locks/users; do
  mkdir -p "$(dirname $name)"; echo mine >$name
done)sh")
      .exits(0);
  const auto before = snapshot_of(box / "mine");

  const std::string project = "--src app --build make -v baseline -v stack-all --runs 2 ";
  const std::vector<std::pair<std::string, int>> commands{
      {"run study.toml --runs 2 -o ../out/1.db", 0},
      {"run " + project + "--run './app; cksum data' -o ../out/2.db", 0},
      {"run " + project + "--run './app >new; rm app.c data; mv new app' -o ../out/3.db", 0},
      {"run " + project + R"(--run './app; ls -R "$SANDBOX/mine"' --no-watch -o ../out/4.db)", 0},
      {"run " + project + "--run ./app --setup 'cp data copy' --layouts 2 -o ../out/5.db", 0},
      {"run " + project + "--run false -o ../out/6.db", 3},
      {"run --prebuilt old=old --prebuilt new=new --run ./app --runs 2 -o ../out/7.db", 0},
      {"run --resume -o ../out/1.db --runs 3", 0},
      {"run study.toml -o a.db", 2},
      {"run study.toml -o b.db", 2},
      {"run study.toml -o c.db", 2},
      {"run study.toml -o d.db --slurm", 2},
      {"run study.toml -o dangling", 2},
      {"run --resume -o a.db", 2},
      {"report a.db", 0},
      {"report a.db ../out/1.db --format html", 0},
      {"merge shard.db -o ../out/8.db", 0},
      {"merge shard.db -o b.db", 2},
      {"explain ../out/2.db -v stack-all --max-time 1s", 0},
      {"tune --src app --build make --run ./app -v stack-all --try hidden --runs 2 -o ../out/9.db",
       0},
      {"init app -o ../out/flagcost.toml", 0},
      {"init app -o dangling", 2},
      {"audit old new.tgz --closure --policy policy.toml", 1},
      {"diff old new.tgz", 0},
      {"list --recipes study.toml", 0},
      {"doctor", 0},
      {"cache --cache .", 0},
      {"cache --cache . --prune", 0},
      {"cache --prune", 0},
  };
  for (const auto& [command, status] : commands) {
    INFO(command);
    box.sh("cd mine && flagcost " + command).exits(status);
    REQUIRE(snapshot_of(box / "mine") == before);
  }
  CHECK(fs::is_empty(box / "tmp"));
}

TEST_CASE("a database that the run only queries keeps its log") {
  const Sandbox box;
  // The writer ends without a checkpoint, so its row is only in the log.
  box.write("write.py", R"py(import os, sqlite3
d = sqlite3.connect("db"); d.execute("pragma journal_mode=wal"); d.execute("create table t(x)")
d.execute("insert into t values (1)"); d.commit(); os._exit(0))py");
  box.write("count.py", R"py(import sqlite3
print(sqlite3.connect("file:db?mode=ro", uri=True).execute("select count(*) from t").fetchone()[0]))py");
  box.sh("python3 write.py").exits(0);
  box.project(two_variants, "cc app.c -o app", R"(./app; cd "$SANDBOX"; python3 count.py)");
  CHECK(box.sh("python3 count.py").out == "1\n");
}

TEST_CASE("a run that turns the user's data into another of the user's files loses neither") {
  const auto [run, recover] = GENERATE(table<std::string, std::string>({
      {"gzip in/data", "zcat in/data.gz"},
      {"test -e out || mv in out", "cat out/data"},
      {"cp in/data backup.2; rm in/older", "cat backup.2"},
      {"test -e journal || cp in/data journal; echo half >in/data; sleep 20", "cat journal"},
  }));
  INFO(run);
  const Sandbox box;
  box.write("in/data", "precious");
  box.write("in/older", "old");
  const Reply reply = box.project(two_variants + "--timeout 2s", "cc app.c -o app",
                                  R"(./app; cd "$SANDBOX"; )" + run);
  CHECK_THAT(reply.exits(3).cell("baseline").at("reason"), Contains("--setup"));
  CHECK(box.sh(recover).out == "precious");
}

TEST_CASE("what a run moves into flagcost's folders is kept, and the message says where") {
  const auto [set_up, run] = GENERATE(table<std::string, std::string>({
      {"", R"(mv "$F" .)"},
      {"", R"(mv "$F" app.c)"},
      {"", R"(mv "$SANDBOX/in" "$SCRATCH")"},
      {"", R"(mv "$F" "$INPUT")"},
      {"", R"(gzip <"$F" >"$SCRATCH/out.gz"; rm "$F")"},
      {"", R"(cat "$F"; rm "$F")"},
      {"", R"(ln "$F" link; rm "$F")"},
      {"", R"(cp "$F" copy; : >"$F")"},
      {"", R"(mv "$F" .; false)"},
      {"", R"(mv "$F" .; sleep 20)"},
      {R"(mv "$SANDBOX/in/data" "$SCRATCH")", "true"},
      {R"(touch "$SANDBOX/in/data")", R"(mv "$F" .)"},
      {R"(mv "$SANDBOX/in/data" log; touch "$SANDBOX/in/data")", "gzip log"},
      {R"(echo more >>"$SANDBOX/in/data")", R"(cp "$F" old; : >"$F")"},
  }));
  INFO(set_up << ", " << run);
  const Sandbox box;
  box.write("in/data", "precious");
  const Reply reply = box.project(two_variants + "--timeout 2s" +
                                      (set_up.empty() ? "" : " --setup " + quote_word(set_up)),
                                  "cc app.c -o app", R"(./app; F=$SANDBOX/in/data; )" + run);
  const std::string reason = reply.exits(3).cell("baseline").at("reason");
  CHECK_THAT(reason, Contains((box / "in").string()) && Contains("--setup"));
  box.project(two_variants, "cc app.c -o app").exits(0);
  CHECK_THAT(box.sh("flagcost cache --cache cache --prune").exits(0).out, Contains("never pruned"));
  check_content_is_in(box, kept_folders_in(reason));
}

TEST_CASE("what a build or an input step moves into flagcost's folders is kept too") {
  const std::string step =
      GENERATE("build = \"cc app.c -o app; ", "build = \"cc app.c -o app\"\ninput = \"");
  const Sandbox box;
  box.write("data", "precious");
  box.write_study();
  box.write("study.toml", replace_all(read_file(box / "study.toml"), R"(build = "cc app.c -o app")",
                                      step + R"(mv $SANDBOX/data .")"));
  const Json cell = box.run("study.toml -v baseline").exits(3).cell("baseline");
  check_failed(cell, "build-failed", "removed " + (box / "data").string());
  box.sh("flagcost cache --cache cache --prune").exits(0);
  check_content_is_in(box, split(kept_folders_in(cell.at("reason")), ';').front());
}

TEST_CASE("a run that fails under the watch is not tried again without it") {
  const Sandbox box;
  box.write("data", "precious");
  const Reply reply =
      box.project(two_variants, "cc app.c -o app",
                  R"(./app; grep -q '^TracerPid:.0' /proc/self/status; mv "$SANDBOX/data" .)");
  CHECK(reply.exits(3).cell("baseline").at("status") == "run-failed");
  CHECK(read_file(box / "data") == "precious");
}

TEST_CASE("a moved file outlasts Ctrl-C and kill -9") {
  const auto [signal, in_build] =
      GENERATE(table<int, bool>({{SIGINT, false}, {SIGKILL, false}, {SIGINT, true}}));
  const std::string step = R"(mv "$SANDBOX/data" .; sleep 60)";
  const Sandbox box;
  box.write("data", "precious");
  const Background study(
      box, fmt::format(R"(--src app -v baseline --build 'cc app.c -o app; {}' --run './app; {}')",
                       in_build ? step : "", in_build ? "" : step));
  REQUIRE(eventually([&] { return !fs::exists(box / "data"); }));
  study.send(signal);
  CHECK(study.exit_status() == 128 + signal);
  const std::string pruning = box.sh("flagcost cache --cache cache --prune").exits(0).out;
  CHECK_THAT(signal == SIGINT ? read_file(box / "err") : pruning, Contains("is kept in"));
  check_content_is_in(box, "cache/kept");
}

TEST_CASE("a run that uses up its input gets no number until a set-up puts that back") {
  const Sandbox box;
  box.sh("mkdir spool; touch spool/1 spool/2").exits(0);
  const auto run = [&](const std::string& more) {
    return box.project(two_variants + more, "cc app.c -o app",
                       R"(./app; find "$SANDBOX/spool" -type f -delete)");
  };
  // In the second study there is nothing left to delete.
  for (int study = 0; study < 2; ++study) {
    check_failed(run("").exits(3).cell("baseline"), "run-failed",
                 "uses up " + (box / "spool/1").string());
  }
  box.sh("touch spool/1").exits(0);
  CHECK(run(R"(--setup 'touch "$SANDBOX/spool/1"')").exits(0).cell("b").at("status") == "ok");
}

TEST_CASE("no copy of a project is open to others, and the user's cache folder keeps its mode") {
  const std::string cache = GENERATE("", "--cache new/cache", "--cache shared");
  INFO(cache);
  const Sandbox box;
  box.write("app/.env", "PASSWORD=made-up");
  box.sh("umask 022; mkdir shared; flagcost run --src app --build 'cc app.c -o app' --run ./app "
         "-v baseline --runs 1 " +
         cache)
      .exits(0);
  CHECK(lines(box.sh("find . -path ./app -prune -o -name .env -print").out).size() == 2);
  CHECK(box.sh("find . -path ./app -prune -o -type d ! -perm /go=rx -prune -o -name .env -print")
            .out.empty());
  CHECK(box.sh("stat -c %a shared").out == "755\n");
}

TEST_CASE("a result file that is deleted during the study is written again") {
  const Sandbox box;
  const Reply reply =
      box.project(two_variants + "-o r.db --runs 5 --method alternate", "cc app.c -o app",
                  R"(./app; cd "$SANDBOX"; echo >>n; [ $(wc -l <n) != 7 ] || rm r.db)");
  CHECK_THAT(reply.exits(0).err, Contains("r.db was deleted or moved"));
  CHECK(box.sh("flagcost report r.db --format json").exits(0).out == reply.out);
}

TEST_CASE("a file that takes the place of the result file is left alone") {
  const Sandbox box;
  const Reply reply = box.project(
      two_variants + "-o r.db --runs 5 --method alternate", "cc app.c -o app",
      R"(./app; cd "$SANDBOX"; echo >>n; [ $(wc -l <n) != 7 ] || { rm r.db; echo mine >r.db; })");
  CHECK_THAT(reply.exits(2).err, Contains("r.db was deleted or moved") && !Contains("is safe"));
  CHECK(read_file(box / "r.db") == "mine\n");
}

} // namespace flagcost::test
