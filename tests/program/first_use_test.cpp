#include "program/sandbox.hpp"

// The slips and the combinations that a newcomer tries first.
namespace flagcost::test {

TEST_CASE("the parts of a set for the assembler each keep the flag that chooses it") {
  const Sandbox box;
  const Json report = box.project("--cc clang-19 --ablate lvi-all").exits(0).json();
  const Json& parts = report.at("ablation").at("parts");
  REQUIRE(parts.size() == 3);
  for (const Json& part : parts) {
    CHECK_THAT(part.at("name").get<std::string>(), Contains("-mlfence-"));
    CHECK_FALSE(part.at("alone").is_null());
  }
}

TEST_CASE("a file with another compiler keeps its own baseline, and is no repeat of its label") {
  const Sandbox box;
  box.write_study();
  box.run("study.toml --label same -o gcc.db").exits(0);
  box.run("study.toml --label same --cc clang-19 -o clang.db").exits(0);
  const Reply reply = box.sh("flagcost report gcc.db clang.db --format json").exits(0);
  std::map<std::string, std::string> baselines;
  const Json report = reply.json();
  for (const Json& variant : report.at("variants")) {
    baselines[variant.at("name")] = variant.at("baseline");
  }
  CHECK(baselines == std::map<std::string, std::string>{{"gcc/same", "gcc/same"},
                                                        {"gcc/same/slow", "gcc/same"},
                                                        {"clang/same", "gcc/same"},
                                                        {"clang/same/slow", "clang/same"}});
  CHECK(reply.cell("clang/same/slow").at("basis") == "paired");
  CHECK_THAT(report.at("differences").dump(), Contains("clang version"));
}

TEST_CASE("an export for the Phoronix Test Suite keeps the intervals of a real study") {
  const Sandbox box;
  const Reply direct = box.project("-v lvi-all --runs 12 -o r.db").exits(0);
  const Reply back =
      box.sh("flagcost report r.db --format pts >r.xml; flagcost report r.xml --format json");
  CHECK(direct.cell("lvi-all").at("layouts") > 1);
  CHECK(back.exits(0).cell("lvi-all").at("ci") == direct.cell("lvi-all").at("ci"));
}

TEST_CASE("a brief names the run, leaves reasons to standard error, and claims no level") {
  const Sandbox box;
  const Reply failed =
      box.project("-v stack-all --format brief", "cc -O2 app.c -o app", "./app && cat nothing");
  CHECK_THAT(failed.exits(3).err, Contains("nothing: No such file"));
  const Reply level =
      box.project("-v fortify-3 --format brief", "cc -O2 -D_FORTIFY_SOURCE=2 app.c -o app");
  CHECK_THAT(replace_all(level.exits(0).out, "\n", " "),
             Contains("Run: ./app") && Contains("already has fortify, so"));
}

TEST_CASE("a resumed study is reproduced by its last options") {
  const Sandbox box;
  box.write_study();
  box.run("study.toml -o r.db").exits(0);
  CHECK_THAT(box.sh("flagcost run --resume -o r.db --runs 3 --format markdown").exits(0).out,
             Contains("--runs 3") && !Contains("--runs 2"));
}

TEST_CASE("common slips are answered with the way to do it") {
  const Sandbox box;
  box.write_study();
  CHECK_THAT(box.run("study.toml -v stack-all -v slow -o r.db").exits(0).err,
             Contains("stack-all comes first, so it is the baseline"));
  CHECK_THAT(box.run("study.toml -v slow -v slow@clang-19").exits(0).err,
             Contains("nothing is compared"));
  for (const auto& [arguments, words] :
       {std::pair{"run study.toml --cc gcc --cc clang-19", "NAME@clang-19"},
        {"tune r.db -v openssf", "r.db is a result file"},
        {"test clzip -v openssf", "--deb clzip"},
        {"run study.toml -v openssf,zero-init", "join them into one with +"},
        {"audit r.db --require full-relro", "--policy full-relro"}}) {
    CHECK_THAT(box.sh(fmt::format("flagcost {}", arguments)).exits(2).err, Contains(words));
  }
}

} // namespace flagcost::test
