#include "program/sandbox.hpp"

namespace flagcost::test {

TEST_CASE("a build that dodges the shim is not-applied") {
  // With -g the build folder's name makes the two programs differ.
  const std::string build =
      GENERATE("/usr/bin/gcc app.c -o app", "/usr/bin/gcc -c app.c && cc app.o -o app",
               "cc app.c -o other && /usr/bin/gcc app.c -o app",
               "cc app.c -o other && /usr/bin/gcc -g app.c -o app");
  INFO(build);
  const Sandbox box;
  const Reply reply = box.project("-v fast=-O3", build).exits(3);
  check_failed(reply.cell("fast"), "not-applied", "absolute path");
  CHECK_FALSE(reply.json().at("geomean").contains("fast"));
}

TEST_CASE("a program that the build renames still counts") {
  const Sandbox box;
  const Reply reply = box.project("-v other=-DTAG=2 -v same=-DUNUSED", "cc app.c && cp a.out app");
  CHECK(reply.exits(0).cell("other").at("n") == 2);
  CHECK(reply.cell("same").at("verdict") == "identical");
  const Reply stripped = box.project("-v full-relro", "cc app.c && strip a.out -o app");
  CHECK(stripped.exits(0).cell("full-relro").at("audit") == "full");
}

TEST_CASE("flags that change nothing are not-applied if some objects dodged them") {
  const std::string link =
      GENERATE("cc stub.o app.o -o app", "ar rc libapp.a app.o && cc stub.o -L. -lapp -o app");
  const Sandbox box;
  box.write("app/stub.c", "int stub;\n");
  const Reply reply = box.project("-v zero-init", "/usr/bin/gcc -c app.c && cc -c stub.c && " +
                                                      link + " && rm *.o");
  check_failed(reply.exits(3).cell("zero-init"), "not-applied", "app.o");
}

TEST_CASE("a variant that only lacks a flag of its baseline needs the compiler too") {
  const Sandbox box;
  const Reply reply = box.run("--src app --build '/usr/bin/gcc -c app.c && cc app.o -o app' "
                              "--run ./app -v own=-fno-plt -v baseline");
  check_failed(reply.exits(3).cell("baseline"), "not-applied", "no compilation");
}

TEST_CASE("what configure leaves behind raises no alarm") {
  const Sandbox box;
  const Reply reply =
      box.project("-v same=-DUNUSED",
                  "cc -c app.c -o conftest.o && mv conftest.o conftstm.o && cc app.c -o app");
  CHECK(reply.exits(0).cell("same").at("verdict") == "identical");
  CHECK_THAT(reply.json().at("notes").dump(), !Contains("conftstm"));
}

TEST_CASE("a link that fails gives the linker's own reason") {
  const Sandbox box;
  box.write("app/lib.c", "__thread int own; int* at(void) { return &own; }");
  const Reply reply =
      box.project("-v fixed=-fno-pic", "cc -fPIC -shared lib.c -o lib.so && cc app.c -o app");
  check_failed(reply.exits(3).cell("fixed"), "build-failed", "recompile with -fPIC");
}

TEST_CASE("a statically linked runtime is named as not rebuilt") {
  const auto [build, words] = GENERATE(table<std::string, std::string>({
      {"cc -static app.c -o app", "libc (linked statically)"},
      {"cc -static-pie -s app.c -o app", "libc (linked statically)"},
      {"cc -c app.c && c++ -static-libstdc++ app.o more.cpp -o app", "runtime (linked statically)"},
      {"cc app.c -o app", "column: libc.so.6."},
  }));
  INFO(build);
  const Sandbox box;
  box.write("app/more.cpp", "#include <iostream>\nvoid say() { std::cout << 1; }");
  CHECK_THAT(box.project("", build).exits(0).json().at("notes").dump(), Contains(words));
}

TEST_CASE("code from another language is named, and takes linker flags only") {
  const auto [compiler, mark] = GENERATE(table<std::string, std::string>(
      {{"rustc", "library/core/src/fmt/mod.rs"}, {"Go", R"(\xff Go buildinf:)"}}));
  const Sandbox box;
  box.write("app/mark.c", fmt::format("const char mark[] = \"{}\";", mark));
  const Reply reply = box.project("-v now=-Wl,-z,now -v full-relro -v retpoline",
                                  "/usr/bin/gcc -c app.c mark.c && cc app.o mark.o -o app");
  CHECK(reply.exits(3).cell("now").at("status") == "ok");
  CHECK(reply.cell("full-relro").at("audit") == "full");
  check_failed(reply.cell("retpoline"), "not-applied", "app has code from " + compiler);
  CHECK_THAT(reply.json().at("notes").dump(), !Contains("$CC"));
}

TEST_CASE("flags that a later flag undoes are not-applied") {
  const Sandbox box;
  const Reply reply = box.project("-v 'undone=-mindirect-branch=thunk -mindirect-branch=keep' "
                                  "-v 'off=-fstack-protector-all -fno-stack-protector -DTAG=2'")
                          .exits(3);
  check_failed(reply.cell("undone"), "not-applied", "retpoline");
  check_failed(reply.cell("off"), "not-applied", "stack-protector");
  CHECK(reply.cell("off").at("audit") == "absent");
}

TEST_CASE("a run or a set-up that compiles its program again is not-applied") {
  const auto [setup, run] =
      GENERATE(table<std::string, std::string>({{"true", "cc app.c -o app && ./app"},
                                                {"true", "./app && cc app.c -o app && ./app"},
                                                {"cc app.c -o app", "./app"}}));
  const Reply reply =
      Sandbox().project(fmt::format("-v retpoline --setup '{}'", setup), "cc app.c -o app", run);
  check_failed(reply.exits(3).cell("retpoline"), "not-applied", "the run makes app again");
}

TEST_CASE("running the system's program is not-applied") {
  const Sandbox box;
  const std::string build = "cc app.c -o app && cc app.c -o sort";
  check_failed(box.project("-v retpoline", build, "sort app.c").exits(3).cell("retpoline"),
               "not-applied", "no program or library that the build made");
  check_failed(box.project("-v retpoline", build, "./app | sort").exits(3).cell("retpoline"),
               "not-applied", "./sort");
  box.project("-v retpoline", build, "./app sort").exits(0);
  box.project("-v retpoline", build, "PATH=.:$PATH; sort").exits(0);
}

TEST_CASE("loading another copy of a rebuilt library is not-applied") {
  const Sandbox box;
  box.write("app/lib.c", "int unused(void) { return 1; }\n");
  box.sh("mkdir system && cc -shared app/lib.c -o system/libone.so").exits(0);
  const std::string build =
      "cc -shared lib.c -o libone.so && cc app.c -o app -L. -Wl,--no-as-needed -lone";
  check_failed(box.project("-v retpoline", build, R"(LD_LIBRARY_PATH="$SANDBOX/system" ./app)")
                   .exits(3)
                   .cell("retpoline"),
               "not-applied", "another copy of libone.so");
  box.project("-v retpoline", build, "LD_LIBRARY_PATH=. ./app").exits(0);
}

TEST_CASE("a prebuilt library in the tree is named") {
  const Sandbox box;
  box.write("lib.c", "int unused(void) { return 1; }\n");
  box.sh("cc -shared lib.c -o app/libone.so").exits(0);
  const Reply reply = box.project("-v fast=-O3", "cc app.c -o app -L. -Wl,--no-as-needed -lone",
                                  "LD_LIBRARY_PATH=. ./app");
  CHECK_THAT(reply.exits(0).json().at("notes").dump(), Contains("libone.so was not linked"));
}

TEST_CASE("an identical build is not measured") {
  const Sandbox box;
  const Json cell = box.project("-v same=-DUNUSED --runs 5", "cc -g app.c -o app",
                                R"(./app; pwd >>"$SANDBOX/runs")")
                        .exits(0)
                        .cell("same");
  CHECK(cell.at("verdict") == "identical");
  CHECK(cell.at("slowdown") == 1);
  CHECK(cell.at("samples").empty());
  const Strings runs = lines(read_file(box / "runs")); // it has a watched run and a warm-up
  CHECK(runs.size() - static_cast<std::size_t>(std::ranges::count(runs, runs.front())) == 2);
}

TEST_CASE("a build is identical only if all that its runs ask for is") {
  const auto [make, set_up, run, is_identical] =
      GENERATE(table<std::string, std::string, std::string, bool>({
          {"./maker >table", "true", "cksum table >/dev/null", false},
          {"./maker >table", R"(cp table "$SCRATCH")", "true", false},
          {"./maker | grep -q 43 && touch fast || true", "true", "test -e fast || true", false},
          {R"sh(mkdir d; touch "d/$(./maker)")sh", "true", "ls d >/dev/null", false},
          {R"sh(touch 42 43; ln -s $(./maker | tr -dc 0-9) link)sh", "true", "cat link", false},
          {R"(mkdir -p "$SANDBOX/out$BUILD"; ./maker >"$SANDBOX/out$BUILD/table")", "true",
           R"(cat "$SANDBOX/out$BUILD/table" >/dev/null)", false},
          {"./maker >table; echo 1 >same", "true", "cat same", true},
      }));
  INFO(make << ", " << run);
  const Sandbox box;
  box.write("app/same.c", "int main(void) { return 0; }");
  const Reply reply = box.project(fmt::format("-v b=-DRESULT=43 --setup '{}'", set_up),
                                  "cc same.c -o app; cc app.c -o maker; " + make, "./app; " + run);
  CHECK((reply.exits(0).cell("b").at("verdict") == "identical") == is_identical);
}

TEST_CASE("a flag of the project's that a variant undoes is not listed as in force") {
  const Sandbox box;
  const Reply reply =
      box.project("-v lto=-flto",
                  "echo 'int unused;' >more.c; cc -O2 -c more.c; "
                  "cc -O2 -Wa,-mlfence-before-ret=shl -c app.c; cc -O2 app.o more.o -o app",
                  "./app")
          .exits(0);
  const Json builds = reply.json().at("workloads").at(0).at("builds");
  CHECK(builds.at("baseline").at("own_hardening") == Json{"-Wa,-mlfence-before-ret=shl"});
  CHECK(builds.at("lto").at("own_hardening").empty());
  CHECK_THAT(reply.out, Contains("it loses lfence-before-ret"));
}

TEST_CASE("a library that cannot be audited, and an extra run that fails, are both named") {
  const Sandbox box;
  box.write("odd.c", "int odd(void) { return 0; }");
  box.sh("cc -shared -fPIC odd.c -Wl,-soname,libodd.so -o sound.so && cp sound.so libodd.so")
      .exits(0);
  // The loader reads no section headers, so it does not mind that they are said to lie past the
  // end.
  box.sh(R"(printf '\377\377\377' | dd of=libodd.so bs=1 seek=41 conv=notrunc)").exits(0);
  const std::string build =
      R"(cc -O2 app.c -Wl,--no-as-needed "$SANDBOX/sound.so" -Wl,-rpath,"$SANDBOX" -o app)";
  // Each baseline's run adds a line, and the one that is sampled comes last.
  const std::string run = R"sh(./app cost; timeout 0.1 sh -c 'while :; do :; done' || true
cd "$SANDBOX"; echo >>n; [ "$(wc -l <n)" != "$(cat last)" ])sh";
  const std::string options = R"(-v retpoline --method alternate --metric 'c:s:lower:cost: (\S+)')";
  box.write("last", "0");
  CHECK_THAT(box.project(options, build, run).exits(0).out,
             Contains("libodd.so cannot be audited") && !Contains("it is not known how much"));
  box.sh("wc -l <n >last; rm n").exits(0);
  CHECK_THAT(box.project(options, build, run).exits(0).out,
             Contains("it is not known how much of the time"));
}

TEST_CASE("partial coverage is measured and marked") {
  const Sandbox box;
  box.write("app/hand.c", "int hand(int (*f)(void)) { return f() + 1; }\n");
  const Reply reply = box.project("-v retpoline -o r.db",
                                  "/usr/bin/gcc -O2 -c hand.c && cc -O2 app.c hand.o -o app");
  CHECK(reply.exits(0).cell("retpoline").at("audit") == "partial");
  CHECK(reply.cell("retpoline").at("n") == 2);
  CHECK_THAT(box.sh("flagcost report r.db").out,
             Contains("retpoline is partial") && Contains("hand.o"));
}

TEST_CASE("a baseline that has the mitigation already is pointed out") {
  const Sandbox box;
  const Reply reply = box.project("-v stack-all", "cc -fstack-protector-strong app.c -o app");
  CHECK_THAT(reply.exits(0).json().at("notes").dump(),
             Contains("baseline already has stack-protector"));
}

TEST_CASE("a Makefile that overrides CFLAGS, in a tree already built, gets the flags") {
  const Sandbox box;
  box.write("app/Makefile", "CC = gcc\noverride CFLAGS = -O2 -mindirect-branch=keep\n"
                            "app: app.o\n");
  const std::string listing = "ls -l --full-time app; cat app/* | cksum";
  const std::string before = box.sh("make -sC app; " + listing).exits(0).out;
  CHECK(box.project("-v retpoline", "make").exits(0).cell("retpoline").at("audit") == "full");
  CHECK(box.sh(listing).out == before);
}

TEST_CASE("a CMake project, already configured, is audited with its shared library") {
  const Sandbox box;
  box.write("app/lib.c", "int call(int (*f)(void)) { return f() + 1; }\n");
  box.write("app/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(app C)
add_library(call SHARED lib.c)
add_executable(app app.c)
target_link_libraries(app -Wl,--no-as-needed call)
)");
  box.sh("cmake -S app -B app/build").exits(0);
  const Reply reply =
      box.project("-v retpoline", "cmake -B build && cmake --build build", "build/app").exits(0);
  CHECK(reply.cell("retpoline").at("audit") == "full");
  CHECK(reply.json().at("workloads").at(0).at("builds").at("retpoline").at("programs") ==
        Json{"build/app", "build/libcall.so"});

  // The old Makefile holds absolute paths, and would build in the original.
  box.project("-v retpoline", "make -C build", "build/app").exits(3);
  CHECK_FALSE(fs::exists(box / "app/build/app"));
}

} // namespace flagcost::test
