// What `flagcost test` blames on which flags, and what it lets pass.
#include "program/breakage.hpp"

namespace flagcost::test {
namespace {

const std::string build_one = "cc -O2 t.c -o t";

} // namespace

TEST_CASE("two flags that fail only together are both named, and one of them is dropped") {
  const Sandbox box;
  box.write("bugs/t.c", "int main(void) {\n#if defined B && defined D\n  return 1;\n#endif\n}\n");
  const Json variant = test_bugs(box, build_one, "./t", "-v 'mine=-DA -DB -DC -DD -DE'")
                           .exits(1)
                           .json()
                           .at("variants")
                           .at("mine");
  CHECK(failures_in(variant) == Strings{"./t -DB+-DD null:null"});
  CHECK(variant.at("passes_as") == "mine=-DA -DB -DC -DE");
  test_bugs(box, build_one, "./t", "-v 'mine=-DA -DB -DC -DE'").exits(0);
}

TEST_CASE("a build that fails is blamed, and so is the test that it hid") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/quiet.c", "#include <stdlib.h>\nvoid say(void) {\n  system(\"\");\n}\n");
  box.write("bugs/unused.c", "#ifdef __SSP_STRONG__\n#error no canaries here\n#endif\n");
  const std::string build = "cc -O2 -c unused.c && cc -O2 quiet.c t.c -o t 2>/dev/null";
  const Json variant =
      test_bugs(box, build, "./t _copy", "-v ubuntu").exits(1).json().at("variants").at("ubuntu");
  CHECK(variant.at("status") == "build-failed");
  CHECK(failures_in(variant) ==
        Strings{"null stack-strong unused.c:2", "./t _copy fortify-3 t.c:8"});
  CHECK(variant.at("passes_as") == "ubuntu~stack-strong~fortify-3");

  const Json strict = test_bugs(box, "cc -O2 -Werror quiet.c t.c -o t", "./t _sound", "-v ubuntu")
                          .exits(1)
                          .json()
                          .at("variants")
                          .at("ubuntu");
  CHECK(failures_in(strict) == Strings{"null fortify-3 quiet.c:3"});
  CHECK_THAT(strict.at("failures").at(0).at("cause"), Contains("[-Wunused-result]"));
  CHECK(strict.at("extra_builds") == 2);
}

TEST_CASE("new warnings are listed once each, and fail nothing") {
  const std::string compiler = GENERATE("gcc", "clang-19");
  const Sandbox box;
  box.write("bugs/sub/say.h",
            "#include <stdlib.h>\nstatic inline void say(void) { system(\"\"); }\n#warning old\n");
  box.write("bugs/sub/t.c", "#include \"say.h\"\nint main(void) { say(); }\n");
  box.write("bugs/sub/conftest.c", "#include <stdlib.h>\nvoid f(void) { system(\"\"); }\n");
  box.write("bugs/sub/old.c",
            "#include <stdio.h>\n#ifdef OLD\nchar* f(void) { return tmpnam(0); }\n#endif\n");
  const Json variants = test_bugs(box,
                                  "cd sub; cc -O2 -c conftest.c; cc -O2 -c t.c; cc -O2 "
                                  "-fdiagnostics-color=always t.c old.c -o t 2>/dev/null",
                                  "sub/t", "-v fortify-3 -v old=-DOLD --cc " + compiler)
                            .exits(0)
                            .json()
                            .at("variants");
  const auto warnings_of = [&](const std::string& variant) {
    return transformed(variants.at(variant).at("warnings"), [](const Json& one) {
      return fmt::format("{} {} {}", one.at("file").dump(), one.at("line").dump(),
                         one.at("option").dump());
    });
  };
  CHECK(warnings_of("fortify-3") == Strings{R"("sub/say.h" 2 "-Wunused-result")"});
  REQUIRE(warnings_of("old").size() == 1);
  CHECK_THAT(variants.at("old").at("warnings").at(0).at("text"), Contains("`tmpnam' is dangerous"));
  CHECK(variants.at("fortify-3").at("passes_as") == "fortify-3");
}

TEST_CASE("tests pass only on code that has the flags") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/main.c", "int check(const char*); int main(void) { return check(\"copy\"); }");
  const auto status_of = [&](const std::string& build, const std::string& command) {
    return test_bugs(box, build, command, "-v fortify-3")
        .exits(3)
        .json()
        .at("variants")
        .at("fortify-3")
        .at("status");
  };
  CHECK(status_of("/usr/bin/gcc -O2 t.c -o t", "./t _copy") == "not-applied");
  CHECK(
      status_of(
          "/usr/bin/gcc -O2 -shared -fPIC -DOWN_MAIN t.c -o libt.so && cc -O2 main.c -L. -lt -o t",
          "LD_LIBRARY_PATH=. ./t") == "not-applied");
  CHECK(status_of(build_one, "./t _sound && /usr/bin/gcc -O2 t.c -o late && ./late _copy") ==
        "not-applied");
  CHECK(status_of(build_one, "true") == "untested");
  CHECK(status_of(build_one, "./t _wrong") == "untested");
  CHECK(status_of("false", "./t _sound") == "build-failed");
}

TEST_CASE("a test that the flags make skip or vanish has not passed") {
  const Sandbox box;
  box.write("bugs/t.c", "#include <stdio.h>\nint main(void) {\n  puts(\"ok 1 - first\");\n#if MODE "
                        "== 1\n  puts(\"ok 2 - second # SKIP\");\n"
                        "#elif MODE == 3\n  puts(\"ok 2 - other\");\n#elif MODE != 2\n  puts(\"ok "
                        "2 - second\");\n#endif\n}\n");
  const Json variants =
      test_bugs(box, build_one, "./t", "-v skips=-DMODE=1 -v lacks=-DMODE=2 -v swaps=-DMODE=3")
          .exits(1)
          .json()
          .at("variants");
  CHECK(failures_in(variants.at("skips")) == Strings{"second skips null:null"});
  CHECK(failures_in(variants.at("lacks")) == Strings{"second lacks null:null"});
  CHECK(failures_in(variants.at("swaps")) == Strings{"second swaps null:null"});
}

TEST_CASE("a test whose name differs in each build is still the same test") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/run.sh", "./t _sound && echo \"ok 1 - at $(cksum <t)\"; echo 'not ok 2 - known'");
  CHECK(test_bugs(box, build_one, "sh run.sh", "-v fortify-3")
            .exits(0)
            .json()
            .at("variants")
            .at("fortify-3")
            .at("passed") == 1);
  // A study takes the command's word for it that the baseline passes.
  box.run("--src bugs --build '" + build_one +
          "' --run './t _sound' --test-command 'sh run.sh' -v baseline -v fortify-3")
      .exits(0);
}

TEST_CASE("a test that the flags fail every time is blamed, though it sometimes fails without") {
  const Sandbox box;
  box.write("bugs/t.c", "int main(void) {\n#ifdef C\n  return 1;\n#endif\n}\n");
  // It fails by itself in the baseline's second run, and in the first run of each other build.
  box.write("bugs/run.sh", R"sh(./t || exit
count=$SANDBOX/count-$(pwd | cksum | tr -d ' '); echo >>$count
[ -e $SANDBOX/baseline ] || pwd >$SANDBOX/baseline
if [ "$(pwd)" = "$(cat $SANDBOX/baseline)" ]; then fails=2; else fails=1; fi
[ $(wc -l <$count) != $fails ])sh");
  const Json variant = test_bugs(box, build_one, "sh run.sh", "-v 'mine=-DA -DB -DC -DD'")
                           .exits(1)
                           .json()
                           .at("variants")
                           .at("mine");
  CHECK(failures_in(variant) == Strings{"sh run.sh -DC null:null"});
  CHECK(variant.at("passes_as") == "mine=-DA -DB -DD");
}

TEST_CASE("a test that another failure keeps from running has not failed again") {
  const Sandbox box;
  box.write("bugs/t.c", "int main(void) {\n#ifdef C\n  return 1;\n#endif\n}\n");
  // The second test fails in the variant's first run. The first ends its next eight.
  box.write("bugs/run.sh", R"(echo 1..2; runs=0
if ! ./t; then echo >>$SANDBOX/runs; runs=$(wc -l <$SANDBOX/runs); fi
if [ $runs -ge 2 ] && [ $runs -le 9 ]; then echo not ok 1 - first; exit 1; fi
echo ok 1 - first
if [ $runs = 1 ]; then echo not ok 2 - second; exit 1; fi
echo ok 2 - second)");
  const Json variant =
      test_bugs(box, build_one, "sh run.sh", "-v mine=-DC").json().at("variants").at("mine");
  CHECK(failures_in(variant).empty());
  CHECK(variant.at("unblamed").at(0).at("test") == "second");
}

TEST_CASE("a program that only a second run of the tests reaches is audited") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/run.sh", R"(echo >>$SANDBOX/runs; ./t _sound
[ $(wc -l <$SANDBOX/runs) != 2 ]
./plain _copy)");
  CHECK(test_bugs(box, build_one + " && /usr/bin/gcc -O2 t.c -o plain", "sh -e run.sh",
                  "-v fortify-3")
            .exits(3)
            .json()
            .at("variants")
            .at("fortify-3")
            .at("status") == "not-applied");
}

TEST_CASE("a workload without tests does not pass beside one that has them") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("s.toml",
            fmt::format("[study.s]\nworkloads = ['with', 'without']\n"
                        "variants = ['baseline', 'fortify-3']\n"
                        "[workload.with]\n{0}test = './t _sound'\n[workload.without]\n{0}",
                        "source = 'bugs'\nrun = 'false'\nbuild = '" + build_one + "'\n"));
  const Json workloads = test_with(box, "s.toml --no-watch").exits(3).json().at("workloads");
  CHECK(workloads.at("with").at("variants").at("fortify-3").at("status") == "ok");
  CHECK(workloads.at("without").at("variants").at("fortify-3").at("reason") ==
        "its recipe has no 'test'");
}

TEST_CASE("tests of one name in two programs are told apart after a crash") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/run.sh", "for name in copy sound; do echo 1..2; echo ok 1 - start; ./t _$name && "
                           "echo ok 2 - parse; done");
  CHECK(failures_in(test_bugs(box, build_one, "sh run.sh", "-v fortify-3")
                        .exits(1)
                        .json()
                        .at("variants")
                        .at("fortify-3")) == Strings{"parse fortify-3 t.c:8"});
}

TEST_CASE("a check that stops a process outside all tests is not hidden") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  const std::string failing = "echo ok 1; echo not ok 2; ./t _copy || true; false";
  CHECK(failures_in(test_bugs(box, build_one, failing, "-v fortify-3")
                        .exits(1)
                        .json()
                        .at("variants")
                        .at("fortify-3")) == Strings{failing + " fortify-3 t.c:8"});
  // Where the command succeeds, the test may have meant it.
  const Json variant = test_bugs(box, build_one, "./t _copy | cat", "-v fortify-3")
                           .exits(0)
                           .json()
                           .at("variants")
                           .at("fortify-3");
  CHECK(variant.at("stopped").at(0).at("line") == 8);
  CHECK_THAT(box.sh("flagcost report tests.db").out,
             !Contains("Nothing breaks") && Contains("buffer overflow detected"));
}

TEST_CASE("a test that fails in the baseline is blamed on no flag, though a check stops it") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/CTestTestfile.cmake",
            "add_test(sound t _sound)\nadd_test(known sh -c \"./t _copy; false\")\n");
  const Json variant = test_bugs(box, build_one, "ctest", "-v fortify-3")
                           .exits(0)
                           .json()
                           .at("variants")
                           .at("fortify-3");
  CHECK(variant.at("unblamed").at(0).at("test") == "known");
}

TEST_CASE("a test that always fails hides no other target of Make that a flag breaks") {
  const Sandbox box;
  box.write("bugs/t.c", "int main(void) {\n#ifdef BAD\n  return 1;\n#endif\n}\n");
  box.write("bugs/CTestTestfile.cmake", "add_test(sound true)\nadd_test(known false)\n");
  box.write("bugs/Makefile", "check: unit smoke\nunit:\n\tctest\nsmoke:\n\t./t\n");
  test_bugs(box, "cc t.c -o t", "make check", "-v good=-O1").exits(0);
  test_bugs(box, "cc t.c -o t", "make check", "-v bad=-DBAD").exits(1);
}

TEST_CASE("of two checks in one test, the one that ends it is named") {
  const Sandbox box;
  box.write("bugs/t.c", std::string(copying_source) +
                            "int main(void) {\n  system(\"./dies _copy\");\n"
                            "  return !puts(strcpy(malloc(spare + 4), \"four\"));\n}\n");
  const Json variant =
      test_bugs(box, "cc -O2 -DOWN_MAIN t.c -o t && head -n 12 t.c | cc -O2 -x c - -o dies", "./t",
                "-v fortify-3")
          .exits(1)
          .json()
          .at("variants")
          .at("fortify-3");
  CHECK(failures_in(variant) == Strings{"./t fortify-3 t.c:15"});
}

TEST_CASE("a crash that a test expects is no finding, and each run starts from the build") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/dies.c", "#include <stdlib.h>\nint main(void) { abort(); }");
  box.write("bugs/data", "as it was");
  const std::string build = "echo >>$SANDBOX/built; cc -O2 dies.c -o dies && " + build_one;
  const std::string command =
      "./dies || true; test ! -e stamp; touch stamp; grep -q was data; echo >data; ./t _copy";
  for (int round = 0; round < 2; ++round) {
    const Json variant = test_bugs(box, build, command, "-v fortify-3")
                             .exits(1)
                             .json()
                             .at("variants")
                             .at("fortify-3");
    CHECK(failures_in(variant) == Strings{command + " fortify-3 t.c:8"});
  }
  CHECK(lines(read_file(box / "built")).size() == 3);
}

TEST_CASE("a file that the tests move into the build is kept") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("only-copy", "precious");
  const Reply reply =
      test_bugs(box, build_one, "mv \"$SANDBOX/only-copy\" . && ./t _sound", "-v fortify-3")
          .exits(3);
  CHECK_THAT(reply.json().at("variants").at("baseline").at("reason"), Contains("is kept in"));
  box.sh("grep -rq precious .").exits(0);
}

TEST_CASE("testing resumes with the workloads that are left, and shards merge") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  std::string recipe =
      "[study.s]\nworkloads = ['first', 'second']\nvariants = ['baseline', 'fortify-3']\n";
  for (const auto& [name, test] :
       {std::pair{"first", "echo >>$SANDBOX/ran; ./t _sound"},
        {"second",
         "test -e $SANDBOX/go || { kill -INT $(cat $SANDBOX/pid); sleep 60; }; ./t _copy"}}) {
    recipe +=
        fmt::format("[workload.{}]\nsource = 'bugs'\nbuild = '{}'\ntest = '{}'\nrun = 'false'\n",
                    name, build_one, test);
  }
  box.write("s.toml", recipe);
  CHECK_THAT(box.sh("sh -c 'echo $$ >pid; exec flagcost test s.toml -o r.db'").exits(130).err,
             Contains("flagcost test --resume -o r.db"));
  CHECK(box.sh("flagcost report r.db --format json")
            .exits(3)
            .json()
            .at("variants")
            .at("fortify-3")
            .at("status") == "missing");
  box.write("go", "");
  const Json resumed = box.sh("flagcost test --resume -o r.db --format json").exits(1).json();
  CHECK(failures_in(resumed.at("variants").at("fortify-3")).size() == 1);
  CHECK(lines(read_file(box / "ran")).size() == 2);

  box.sh("flagcost test s.toml --shard 1/2 -o 1.db && ! flagcost test s.toml --shard 2/2 -o 2.db "
         "&& flagcost merge 1.db 2.db -o all.db")
      .exits(0);
  CHECK(box.sh("flagcost report all.db --format json").exits(1).json().at("variants") ==
        resumed.at("variants"));
}

TEST_CASE("test says what it lacks") {
  const Sandbox box;
  for (const auto& [arguments, words] : {std::pair{"-v openssf", "needs a project and a variant"},
                                         {"--src app --build make -v openssf", "--test-command"},
                                         {"-w coremark-like -v openssf", "has a test step"},
                                         {"--deb lz4 -v openssf --run lz4", "--run"}}) {
    CHECK_THAT(test_with(box, arguments).exits(2).err, Contains(words));
  }
}

} // namespace flagcost::test
