#include "base/support/shell_words.hpp"
#include "program/sandbox.hpp"

namespace flagcost::test {

TEST_CASE("builds are reused until the source, the flags or the binary change") {
  const Sandbox box;
  box.write_study();
  const auto slowdown_after = [&](const std::string& builds) {
    const Reply reply = box.run("study.toml").exits(0);
    CHECK_THAT(reply.err, Contains(builds));
    return Approx(reply.cell("slow").at("slowdown").get<double>());
  };
  CHECK(1.5 == slowdown_after("0 from the cache, 2 made"));
  CHECK(1.5 == slowdown_after("2 from the cache, 0 made"));

  box.sh("for app in cache/builds/*/tree/app; do touch -r $app stamp; "
         "sed -i s/cost:/lost:/ $app; touch -r stamp $app; done")
      .exits(0);
  CHECK(1.5 == slowdown_after("0 from the cache, 2 made"));

  box.sh("sed -i s/COST=150/COST=200/ study.toml").exits(0);
  CHECK(2 == slowdown_after("1 from the cache, 1 made"));

  box.sh("touch -r app/app.c stamp; sed -i 's/COST 100/COST 400/' app/app.c; "
         "touch -r stamp app/app.c")
      .exits(0);
  CHECK(0.5 == slowdown_after("0 from the cache, 2 made"));
}

TEST_CASE("a change to anything that a build has read rebuilds") {
  struct Input {
    std::string build;
    std::string change; // gives the program the cost $1
    std::string before;
    std::string flags = "-O2";
  };
  const std::string define = R"(echo "#define COST $1" >)";
  const Input input = GENERATE_COPY(values<Input>({
      {R"(cc -I"$SANDBOX/out" -include cost.h app.c -o app)", define + "out/cost.h"},
      {"cc -include linked/cost.h app.c -o app", define + "out/cost.h; ln -sfn ../out app/linked"},
      {"cc -include cost.def app.c -o app", define + "out/cost.def", R"(CPATH="$SANDBOX/out")"},
      // A new header hides the one that the first build found.
      {R"(cc -I"$SANDBOX/out/200" -I"$SANDBOX/out/100" -include cost.h app.c -o app)",
       "mkdir out/$1;" + define + "out/$1/cost.h"},
      // Two compilers ask for the same name in different folders.
      {R"(touch cost.h; cc -include cost.h -c app.c; cd "$SANDBOX/out"; )"
       R"(cc -include cost.h "$BUILD/app.c" -o "$BUILD/app")",
       define + "out/cost.h"},
      {R"(cc -include "$SANDBOX/out/now/cost.h" app.c -o app)",
       "mkdir out/$1; ln -sfn $1 out/now;" + define + "out/$1/cost.h"},
      {R"sh(cc -I"$(realpath "$SANDBOX/out/now")" -include cost.h app.c -o app)sh",
       "mkdir out/$1; ln -sfn $1 out/now;" + define + "out/$1/cost.h"},
      {R"sh(cc -I"$(cd "$SANDBOX/out/now"; pwd -P)" -include cost.h app.c -o app)sh",
       "mkdir out/$1; ln -sfn $1 out/now;" + define + "out/$1/cost.h"},
      {R"sh(cc -include stdlib.h ask.c -o ask; cc -DCOST="$(./ask)" app.c -o app)sh",
       R"sh(echo $1 >value; echo 'int puts(const char*); int main() { puts(getenv("BOARD_ID")); }' >app/ask.c)sh",
       "BOARD_ID=$(cat value)"},
      {R"(cc '-DCOST=({ extern int cost; cost; })' app.c -L"$SANDBOX/out" -lcost -o app)",
       R"(echo "int cost = $1;" | cc -xc -c - -o out/cost.o; ar rcs out/libcost.a out/cost.o)"},
      {R"(sh "$SANDBOX/out/build.sh")", R"(echo "cc -DCOST=$1 app.c -o app" >out/build.sh)"},
      {R"(cat "$SANDBOX"/out/*.in >all.h; cc -include all.h app.c -o app)", define + "out/$1.in"},
      {"make", R"(echo $1 >value; printf 'app:\n\tcc -DCOST=$(price) app.c -o app' >app/Makefile)",
       "price=$(cat value)"},
      {"make", R"(echo $1 >value; printf 'app:\n\tcc -DCOST=$(JOB_ID) app.c -o app' >app/Makefile)",
       "JOB_ID=$(cat value)"},
      {"cc app.c -o app", "echo -DCOST=$1 >out/flags", "", "@$SANDBOX/out/flags"},
      {"cc app.c -o app", R"(printf '*cpp:\n+ -DCOST=%s\n' $1 >out/specs)", "",
       "-specs=$SANDBOX/out/specs"},
  }));
  INFO(input.build << " with " << input.flags);
  const Sandbox box;
  box.write("out/change.sh", input.change);
  const auto run = [&] {
    return box
        .sh(fmt::format(
            R"({} flagcost run --cache cache --runs 1 --format json --src app --build {} )"
            R"(--run './app cost' --metric 'cost:ms:lower:cost: (\S+)' -v "v={}")",
            input.before, quote_word(input.build), input.flags))
        .exits(0);
  };
  box.sh("sh -e out/change.sh 100").exits(0);
  CHECK(run().cell("v").at("value") == 100);
  CHECK_THAT(run().err, Contains("1 from the cache"));
  box.sh("sh -e out/change.sh 200").exits(0);
  CHECK(run().cell("v").at("value") == 200);
}

TEST_CASE("a wrapper's variable rebuilds, and those of another terminal do not") {
  const Sandbox box;
  box.write_study();
  box.write("wrapper", "#!/bin/sh\nexec gcc $MORE \"$@\"\n");
  fs::permissions(box / "wrapper", fs::perms::owner_all);
  const auto run_with = [&](const std::string& variables) {
    return box
        .sh(variables + R"( flagcost run study.toml -v baseline --cc "$SANDBOX/wrapper" )"
                        "--cache cache --runs 1 --format json")
        .exits(0);
  };
  CHECK(run_with("MORE=-DCOST=1 SSH_TTY=/dev/pts/1 TERM=vt100").cell("baseline").at("value") == 1);
  CHECK_THAT(run_with("MORE=-DCOST=1 TMUX_PANE=%3 XDG_SESSION_ID=7 TERM=xterm LANG=de_DE.UTF-8 "
                      "OLDPWD=/ SHLVL=4 WINDOWID=9 SSH_AUTH_SOCK=/nowhere")
                 .err,
             Contains("1 from the cache"));
  CHECK(run_with("MORE=-DCOST=2").cell("baseline").at("value") == 2);
}

TEST_CASE("two processes share one cache and build each variant once") {
  const Sandbox box;
  box.write("run.sh", R"(flagcost run --cache cache --runs 2 -o "$1" --src app --run ./app \
  --build 'echo >>"$SANDBOX/builds"; cc app.c -o app' -v baseline -v retpoline)");
  box.sh("sh run.sh a.db & sh run.sh b.db && wait $!").exits(0);
  CHECK(lines(read_file(box / "builds")).size() == 2);
}

TEST_CASE("machines that use one cache at the same time never share a build") {
  const Sandbox box;
  if (const Reply probe = box.sh("unshare -ru hostname other"); probe.status != 0) {
    skip("the machine's name cannot be changed: " + probe.err);
    return;
  }
  // Each run waits until the other machine runs too.
  box.write("run.sh", R"(hostname "$1"
exec flagcost run --cache cache --runs 1 -o "$1.db" --src app --build 'cc app.c -o app' -v baseline \
  --run './app; pwd >"$SANDBOX/$(hostname).tree"; until [ -s "$SANDBOX/a.tree" -a -s "$SANDBOX/b.tree" ]; do sleep 0.1; done' --no-watch)");
  box.sh("unshare -ru sh run.sh a & unshare -ru sh run.sh b && wait $!").exits(0);
  CHECK(read_file(box / "a.tree") != read_file(box / "b.tree"));
}

TEST_CASE("each build keeps its log and a compile_commands.json with the flags last") {
  const Sandbox box;
  box.run("--src app --build 'echo hello; cc -O1 -c app.c; cc app.o' --run ./a.out -v mine=-O3")
      .exits(0);
  CHECK(box.sh("cat cache/builds/*/build.log").out == "hello\n");
  const Json commands = box.sh("cat cache/builds/*/compile_commands.json").json();
  REQUIRE(commands.size() == 1);
  CHECK(fs::path(commands.at(0).at("file").get<std::string>()).filename() == "app.c");
  CHECK(commands.at(0).at("arguments").back() == "-O3");
}

TEST_CASE("a source may be an archive") {
  const Sandbox box;
  box.write_study();
  box.sh("tar czf app.tar.gz app && rm -r app").exits(0);
  CHECK(box.run("study.toml --source app=app.tar.gz").exits(0).cell("slow").at("value") == 150);
  check_failed(box.run("study.toml --source app=study.toml").exits(3).cell("slow"), "no-source",
               "cannot unpack");
}

TEST_CASE("paths may have spaces and accents") {
  const Sandbox box("mes données");
  box.write("app/Makefile", "app: app.c\n");
  const Reply reply = box.project("-v retpoline-lfence -v lvi-ret -o 'résultat 1.db'", "make");
  CHECK(reply.exits(0).cell("retpoline-lfence").at("audit") == "full");
  CHECK(box.sh("flagcost report 'résultat 1.db' --format json").exits(0).out == reply.out);
}

} // namespace flagcost::test
