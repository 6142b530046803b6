#include "base/support/environment.hpp"
#include "base/support/installation.hpp"
#include "base/support/shell_words.hpp"
#include "shim/build.hpp"

#include <nlohmann/json.hpp>

using namespace flagcost;
using namespace flagcost::test;
using Kind = shim::Invocation::Kind;

namespace {

constexpr std::string_view needs_flag = "#if LEVEL != 2\n#error no flag\n#endif\n"
                                        "int main(void) { return 0; }\n";

Strings level_flags() {
  return {"-ULEVEL", "-DLEVEL=2"};
}

fs::path write_script(const fs::path& path, const std::string& body) {
  write_file(path, "#!/bin/sh\n" + body + "\n");
  fs::permissions(path, fs::perms::owner_all);
  return path;
}

} // namespace

TEST_CASE("the shim and the launcher load none of the large libraries") {
  const std::string program = helper_program(GENERATE("flagcost-shim", "flagcost-launcher"));
  const std::string needed =
      must_run("/", "readelf -d " + quote_word(program) + " | cut -s -d[ -f2");
  for (const char* library : {"LLVM", "clang", "pcre2", "utf8proc", "archive", "sqlite"}) {
    CHECK_THAT(needed, !Catch::Contains(library));
  }
}

TEST_CASE("every name of a compiler gets the flags") {
  const ShimBuild build(settings_for("gcc", level_flags()));
  build.write("a.c", needs_flag);
  build.run("for name in cc gcc clang c89 c99 clang-19 x86_64-linux-gnu-gcc x86_64-pc-linux-gnu-gcc"
            " $CC c++ g++ clang++-19 x86_64-linux-gnu-g++ $CXX; do $name -DLEVEL=1 -c a.c; done");
  const auto log = build.log();
  REQUIRE(log.size() == 14);
  for (std::size_t i = 0; i < log.size(); ++i) {
    CHECK(fs::path(log[i].arguments.front()).filename() == (i < 9 ? "gcc" : "g++"));
  }
  CHECK(log[3].arguments[1] == "-std=c89");
  build.run("ln -s \"$(command -v cc)\" mine; env -i PATH=/usr/bin:/bin ./mine -c a.c");
}

TEST_CASE("builds that ignore CFLAGS get the flags") {
  const ShimBuild build(settings_for(GENERATE("gcc", "clang"), level_flags()), "my büild");
  build.write("a.c", needs_flag);
  build.write("Makefile", "override CFLAGS = -DLEVEL=1\nCC = gcc\n"
                          "app: a.o\n\tccache $(CC) -o $@ a.o\n"
                          "a.o: a.c\n\tccache $(CC) $(CFLAGS) -c a.c\n");
  build.run("export CCACHE_DIR=\"$PWD/cache\"; make; ./app");
  const auto log = build.log();
  REQUIRE(log.size() == 2);
  CHECK(log[0].kind == Kind::compile);
  CHECK(log[0].sources == std::vector{build.folder() / "a.c"});
  CHECK(log[0].outputs == std::vector{build.folder() / "a.o"});
  CHECK(log[1].kind == Kind::link);

  build.write("CMakeLists.txt",
              "cmake_minimum_required(VERSION 3.20)\nproject(a C)\nadd_executable(a a.c)\n");
  build.run("cmake -B out -G Ninja -DCMAKE_NINJA_FORCE_RESPONSE_FILE=1; ninja -C out; out/a");
  CHECK(build.log().back().outputs == std::vector{build.folder() / "out/a"});
}

TEST_CASE("queries, streams and failures pass through") {
  auto settings = settings_for("gcc", {"-no-such-flag"});
  settings.cxx_compiler.clear();
  const ShimBuild build(settings);
  for (const std::string query : {"--version", "-dumpversion", "-print-libgcc-file-name"}) {
    CHECK(build.run("cc " + query).out ==
          must_run("/", settings.c_compiler.string() + " " + query));
  }
  CHECK_THAT(build.run("cc -v; cc -Wl,--version").out, Catch::Contains("GNU"));
  CHECK(build.run("echo | cc -E - || echo $?").out == "1\n");
  CHECK_THAT(build.attempt("c++ -c a.cc").err, Catch::Contains("no C++ compiler"));
  CHECK(build.log().empty());
}

TEST_CASE("unusual commands work under -Werror") {
  auto settings = settings_for(GENERATE("gcc", "clang"), level_flags());
  append(settings.compile_flags, {"-Wa,-mlfence-after-load=yes"});
  if (contains(settings.c_compiler.native(), "clang")) {
    settings.compile_flags.emplace_back("-fno-integrated-as");
  }
  settings.link_flags = {"-Wl,-z,now"};
  const ShimBuild build(settings);
  build.write("a.c", needs_flag);
  build.write("b b.c", "int b;\n");
  build.write("load.s", "mov (%rdi), %rax\n.section .note.GNU-stack\n");
  build.write("outer", "-Werror @inner");
  build.write("inner", "-c a.c 'b b.c'");
  build.run("cc @outer; cc -Werror -c load.s; cp load.s big.S; cc -Werror -c big.S");
  CHECK_THAT(build.run("objdump -d load.o").out, Catch::Contains("lfence"));
  CHECK_THAT(build.run("objdump -d big.o").out, Catch::Contains("lfence"));
  build.run("cc -Werror -E a.c | cc -Werror -x c - -o app; ./app");
  CHECK_THAT(build.run("readelf -d app").out, Catch::Contains("NOW"));
  CHECK_FALSE(contains(build.log().front().arguments, "-Wl,-z,now"));
  CHECK(build.log().back().kind == Kind::compile_and_link);

  const auto database = nlohmann::json::parse(shim::compile_commands(build.log()));
  REQUIRE(database.size() == 4);
  CHECK_THAT(database[1]["file"].get<std::string>(), Catch::EndsWith("/b b.c"));
  CHECK_FALSE(contains(database[1]["arguments"].get<Strings>(), "a.c"));

  // Longer than the shim passes as arguments.
  build.write("none.c", "static int none;\n");
  build.run("name=$(printf %0240d.o 0); cc -c none.c -o $name; yes $name | head -500 >long;"
            "cc -Werror a.o @long -o long-app; ./long-app");
}

TEST_CASE("a compiler that is a wrapper gets the flags once") {
  const TemporaryFolder folder;
  const std::string calls = quote_word((folder / "calls").string());
  auto settings = settings_for("gcc", {"-flto", "-DONCE"});
  settings.c_compiler = write_script(folder / "wrapper",
                                     "echo \"$@\" >>" + calls + "\nexec \"${INNER:-gcc}\" \"$@\"");
  const ShimBuild build(settings);
  fs::remove(folder / "calls");
  build.write("a.c", empty_main);
  build.run("cc -c a.c; INNER=\"$(command -v gcc)\" cc a.o; ./a.out");
  CHECK(lines(read_file(folder / "calls")).size() == 3); // one asks for the linker
  CHECK(build.log().size() == 2);
}

TEST_CASE("link sources reach programs and libraries, without the flags") {
  const std::string family = GENERATE("gcc", "clang");
  const TemporaryFolder folder;
  write_file(folder / "thunk.S", "#ifdef VARIANT\n#error has the flags\n#endif\n"
                                 ".globl thunk\n.hidden thunk\nthunk: mov $7, %eax\nret\n");
  auto settings = settings_for(family, {"-DVARIANT", "-O2", "-flto"});
  settings.link_sources = {folder / "thunk.S"};
  if (family == "clang") {
    settings.link_flags = {"-fuse-ld=lld"};
  }
  const ShimBuild build(settings);
  build.write("lib.c", "int thunk(void);\nint seven(void) { return thunk(); }\n");
  build.write("a.c",
              "int thunk(void), seven(void);\nint main(void) { return seven() - thunk(); }\n");
  build.run("cc -shared -fPIC lib.c -o lib.so; cc -x c a.c -x none ./lib.so -o app; ./app");
  build.run("cc -r -nostdlib lib.c -o part.o; cc -static a.c part.o -o app; ./app");
}

TEST_CASE("the build folder leaves no trace in a program") {
  const auto settings = settings_for(GENERATE("gcc", "clang"), {"-g", "-O1"});
  const auto program = [&] {
    const ShimBuild build(settings);
    build.write("a.c", "const char* file = __FILE__;\nint main(void) { return 0; }\n");
    build.write("b.S", "nop\n.section .note.GNU-stack\n");
    build.run("cc -c \"$PWD/a.c\" b.S; cc a.o b.o");
    return build.read("a.out");
  };
  CHECK((program() == program()));
}

TEST_CASE("the variant's macros win over the project's, however those are written") {
  const ShimBuild build(
      settings_for(GENERATE("gcc", "clang"), {"-UGONE", "-Wp,-DLEVEL=3,-DKEPT", "-DLEVEL=2"}));
  build.write("a.c", "#if defined GONE || !defined KEPT || !defined OWN\n#error\n#endif\n" +
                         std::string(needs_flag));
  for (const std::string own :
       {"-Wp,-DGONE,-DOWN,-DLEVEL=1", "-Wp,-D,GONE,-D,OWN", "-DOWN -DLEVEL=1 -Wp,-ULEVEL",
        "-Xpreprocessor -DGONE=1 -Xpreprocessor -DOWN",
        "-Xpreprocessor -D -Xpreprocessor GONE -Xpreprocessor -D -Xpreprocessor OWN"}) {
    CHECK(build.run("cc -Werror -c a.c " + own).err.empty());
  }
}

TEST_CASE("a command for another target goes unchanged to the compiler that it names") {
  if (find_programs("clang-14").empty()) {
    skip("clang-14 is not installed");
    return;
  }
  const ShimBuild build(settings_for(GENERATE("gcc", "clang"), {"-fcf-protection", "-DADDED"}));
  build.write("a.c", "#if defined ADDED || __clang_major__ != 14\n#error\n#endif\nint a;\n");
  build.run("clang-14 -target bpf -c a.c; clang-14 --target=wasm32 -E a.c;"
            "clang-14 --target=armv7m-none-eabi -c a.c; clang-14 -emit-llvm -c a.c -o - >a.bc");
  CHECK(build.log().empty());
  build.write("b.c", "#ifndef ADDED\n#error\n#endif\nint b;\n");
  build.run("clang-14 --target=x86_64-pc-linux-gnu -c b.c");
  CHECK(build.log().size() == 1);
}

TEST_CASE("a variant's library is not read as the language of standard input") {
  auto settings = settings_for("gcc");
  settings.link_flags = {std::string(trim(must_run("/", "gcc -print-libgcc-file-name")))};
  const ShimBuild build(settings);
  build.write("a.c", empty_main);
  CHECK(build.run("cc -xc - <a.c && ./a.out").err.empty());
}

TEST_CASE("builds run no more compilers than there are slots") {
  const TemporaryFolder folder;
  const std::string events = quote_word((folder / "events").string());
  const shim::Settings settings{
      .c_compiler = write_script(folder / "slow", "echo '#define __GNUC__ 12'; echo + >>" + events +
                                                      "; sleep 0.2; echo - >>" + events),
      .slots_folder = folder / "slots",
      .jobs = 2};
  const ShimBuild first(settings);
  const ShimBuild second(settings);
  const std::string script = "for i in 1 2 3; do cc -c $i.c & done; wait";
  Process other(first.command(script));
  second.run(script);
  REQUIRE(succeeded(other.wait()));
  int running = 0;
  int most = 0;
  for (const auto& event : lines(read_file(folder / "events"))) {
    running += event == "+" ? 1 : -1;
    most = std::max(most, running);
  }
  CHECK(most == 2);
  CHECK(first.log().size() + second.log().size() == 6);
}
