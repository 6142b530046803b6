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

TEST_CASE("a change to a header outside the tree rebuilds") {
  const std::string folder = GENERATE("linked", R"("$SANDBOX/include")");
  INFO(folder);
  const Sandbox box;
  box.write_study();
  box.write("study.toml",
            replace_all(read_file(box / "study.toml"), R"("cc app.c -o app")",
                        fmt::format("'cc -I{} -include cost.h app.c -o app'", folder)));
  box.write("include/cost.h", "#define COST 10\n");
  if (folder == "linked") {
    fs::create_symlink("../include", box / "app/linked");
  }
  CHECK(box.run("study.toml -v baseline").exits(0).cell("baseline").at("value") == 10);
  CHECK_THAT(box.run("study.toml -v baseline").exits(0).err, Contains("1 from the cache"));
  box.write("include/cost.h", "#define COST 200\n");
  CHECK(box.run("study.toml -v baseline").exits(0).cell("baseline").at("value") == 200);
}

TEST_CASE("two processes share one cache and build each variant once") {
  const Sandbox box;
  box.write("run.sh", R"(flagcost run --cache cache --runs 2 -o "$1" --src app --run ./app \
  --build 'echo >>"$SANDBOX/builds"; cc app.c -o app' -v baseline -v retpoline)");
  box.sh("sh run.sh a.db & sh run.sh b.db && wait $!").exits(0);
  CHECK(lines(read_file(box / "builds")).size() == 2);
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
