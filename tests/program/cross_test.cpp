#include "program/sandbox.hpp"
#include "results/store/result_file.hpp"

namespace flagcost::test {
namespace {

constexpr std::string_view cross = "--cc aarch64-linux-gnu-gcc -o r.db -v branch-protection -v "
                                   "debian-13 -v retpoline -v wrong=-DANSWER=2";

void write_program_and_library(const Sandbox& box) {
  box.write("app/answer.c",
            "#ifndef ANSWER\n#define ANSWER 1\n#endif\nint answer(void) { return ANSWER; }");
  box.write(
      "app/app.c",
      "#include <stdio.h>\nint answer(void);\nint main(void) { printf(\"%d\\n\", answer()); }");
}

const std::string build =
    "cc -shared -fPIC answer.c -o libanswer.so; cc -O2 app.c -L. -lanswer -o app";

} // namespace

TEST_CASE("builds for AArch64 are audited and their output is checked, but they get no time") {
  const Sandbox box;
  write_program_and_library(box);
  const Reply reply =
      box.project(std::string(cross), build, "LD_LIBRARY_PATH=. env ./app").exits(3);
  const Json report = Json::parse(reply.out);
  CHECK(report.at("rows").empty());
  const Json& builds = report.at("workloads").at(0).at("builds");
  for (const char* variant : {"branch-protection", "debian-13"}) {
    CHECK(builds.at(variant).at("status") == "ok");
    CHECK(builds.at(variant).at("mitigations").at("pac-ret").at("verdict") == "full");
    CHECK(builds.at(variant).at("mitigations").at("bti").at("verdict") == "full");
    CHECK(builds.at(variant).at("code_growth") > 0);
  }
  CHECK(builds.at("baseline").at("programs") == Json{"app", "libanswer.so"});
  CHECK(builds.at("retpoline").at("status") == "unsupported");
  CHECK(builds.at("wrong").at("status") == "wrong-output");
  box.project(std::string(cross) + " --resume", build, "LD_LIBRARY_PATH=. env ./app").exits(3);
  CHECK(read_results(box / "r.db").runs.empty());
  CHECK_THAT(box.sh("flagcost report r.db").out,
             Contains("ran under an emulator") && Contains("full, code +"));
  CHECK_THAT(box.sh("flagcost explain r.db -v debian-13").exits(2).err,
             Contains("only built and audited"));
}

TEST_CASE("neither native tools in the build nor a command that names the emulator give a time") {
  const Sandbox box;
  box.write("app/app.c", "int main(void) { return 0; }");
  const std::string run = GENERATE("./app", "qemu-aarch64 ./app");
  const Reply reply = box.project("--cc aarch64-linux-gnu-gcc -v bti",
                                  "cc -static app.c -o app; cp /bin/true a; cp /bin/true b", run)
                          .exits(0);
  CHECK(Json::parse(reply.out).at("rows").empty());
}

TEST_CASE("a native build gets no time if its run has a program emulated") {
  const auto [run, is_emulated] = GENERATE(table<std::string, bool>({
      {"./other || true", true}, // a kernel with binfmt_misc would start an emulator
      {"sh emulate.sh", true},
      {"cksum other >/dev/null", false},
  }));
  INFO(run);
  const Sandbox box;
  box.write("app/emulate.sh", "qemu-aarch64 ./other");
  box.sh("aarch64-linux-gnu-gcc -static app/app.c -o app/other").exits(0);
  const Reply reply = box.project("-v b=-DTAG=2", "cc app.c -o app; cp app tool", "./app; " + run);
  if (is_emulated) {
    check_failed(reply.exits(3).cell("baseline"), "unsupported", "other is for another processor");
  } else {
    CHECK(reply.exits(0).cell("b").at("status") == "ok");
  }
}

TEST_CASE("a sliced workload for AArch64 has its output checked too") {
  const Sandbox box;
  const Reply reply =
      box.run("-w coremark-like --cc aarch64-linux-gnu-gcc -v baseline -v bti").exits(0);
  const Json workload = Json::parse(reply.out).at("workloads").at(0);
  CHECK(workload.at("output_checked") == true);
  CHECK(workload.at("builds").at("bti").at("status") == "ok");
}

TEST_CASE("without the emulator, builds for AArch64 are only audited") {
  const Sandbox box;
  write_program_and_library(box);
  box.sh("mkdir tools; ln -s /usr/bin/* tools; rm tools/qemu-*").exits(0);
  const Reply reply =
      box.sh(R"sh(program=$(command -v flagcost); PATH=$PWD/tools "$program" run --cache cache --src app )sh"
             "--build '" +
             build + "' --run ./app --cc aarch64-linux-gnu-gcc -v baseline -v bti")
          .exits(0);
  CHECK_THAT(reply.out, Contains("install qemu-user") && Contains("full"));
}

} // namespace flagcost::test
