// `flagcost test` names the check that stops a test, and the line of the project.
#include "base/support/environment.hpp"
#include "program/breakage.hpp"

namespace flagcost::test {
namespace {

// Most bugs lie between sound uses of the same check, which an optimiser merges with them.
constexpr std::string_view checks_source = R"(#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <vector>
volatile int zero, largest = 2147483647;
int table[4];
static int takes_int(int value) { return value; }
int (*volatile of_int)(int) = takes_int;
int (*volatile of_long)(long) = (int (*)(long))takes_int;
__attribute__((noinline)) char* copy(const char* text) {
  return strcpy((char*)malloc(strlen(text) + zero), text);
}
__attribute__((noinline)) void smash() {
  char line[24]; volatile char* bytes = line;
#ifdef __SSP_STRONG__
  for (int i = 8; i < 48 + zero; i += 8) bytes[i] ^= 1;
#endif
  bytes[0] = 0; }
int main(int, char** words) {
  const char what = words[1][0];
  std::vector<int> list(1); list.reserve(8);
  printf("%d\n", list[zero] = 1);
  printf("%d\n", list[zero + (what == 'v')] = 1);
  printf("%d\n", list[zero] = 1);
  printf("%d\n", largest + zero);
  printf("%d\n", largest + (zero + (what == 'o')));
  printf("%d\n", largest + zero);
  [what]() __attribute__((noinline)) { printf("%d\n", of_int(0));
  if (what == 'k') printf("%d\n", of_long(0));
  printf("%d\n", of_int(0)); }();
  if (what == 'f') puts(copy(words[1]));
  if (what == 'c') smash();
  if (what == 'p' && !dlopen("./plug-in.so", RTLD_LAZY)) return 1;
}
)";

constexpr std::string_view lazy_source = R"(void absent(void);
int plug_in(int value) {
  if (value == 42)
    absent();
  return 0;
}
)";

// Prints TAP, and runs each test in a shell that hides what it prints.
constexpr std::string_view tap_script = R"(echo 1..$#
for name; do
  if sh -c "./t $name; exit" >/dev/null 2>&1; then echo "ok - $name"; else echo "not ok - $name"; fi
done
)";

const std::string build_checks =
    "c++ -O2 -s t.cpp -o t && cc -O2 -shared -fPIC lazy.c -o plug-in.so";

void write_checks(const Sandbox& box) {
  box.write("bugs/t.cpp", checks_source);
  box.write("bugs/lazy.c", lazy_source);
  box.write("bugs/run.sh", tap_script);
}

} // namespace

TEST_CASE("each check of openssf is named with its part and its line") {
  const std::string compiler = GENERATE("gcc", "clang-19");
  const Sandbox box("a hôme");
  write_checks(box);
  const Json report = test_bugs(box, build_checks, "sh run.sh sound vector fortify canary plug-in",
                                "-v openssf --cc " + compiler)
                          .exits(1)
                          .json();
  const Json& variant = report.at("variants").at("openssf");
  CHECK(variant.at("status") == "test-failed");
  CHECK(failures_in(variant) ==
        Strings{"vector glibcxx-assertions t.cpp:24", "fortify fortify-3 t.cpp:12",
                "canary stack-strong t.cpp:19", "plug-in -Wl,-z,nodlopen t.cpp:34",
                "plug-in full-relro t.cpp:34"});
  const Json& failures = variant.at("failures");
  CHECK(transformed(failures, [](auto& one) {
          return one.at("check").template get<std::string>();
        }) == Strings{"assertion", "fortify", "canary", "dlopen", "symbol"});
  CHECK(failures.at(1).at("cause") == "buffer overflow detected");
  CHECK(failures.at(1).at("source") == "return strcpy((char*)malloc(strlen(text) + zero), text);");
  CHECK(failures.at(1).at("stack").back() ==
        Json{{"function", "main"}, {"file", "t.cpp"}, {"line", 32}});
  CHECK_THAT(failures.at(4).at("cause"), Contains("undefined symbol absent"));
  CHECK(variant.at("passes_as") ==
        "openssf~stack-strong~fortify-3~glibcxx-assertions~full-relro~nodlopen");
}

TEST_CASE("a trap gets its own line, though the compiler merges traps") {
  const std::string compiler = GENERATE("gcc", "clang-14", "clang-19");
  if (find_programs(compiler).empty()) {
    skip(compiler + " is not installed");
    return;
  }
  const Sandbox box;
  write_checks(box);
  const bool has_kcfi = compiler == "clang-19";
  const Json variants =
      test_bugs(box, "c++ -O2 t.cpp -o t", "sh run.sh overflow kcfi",
                fmt::format("-v ubsan-trap {} --cc {}", has_kcfi ? "-v kcfi" : "", compiler))
          .exits(1)
          .json()
          .at("variants");
  CHECK(failures_in(variants.at("ubsan-trap")) == Strings{"overflow ubsan-overflow t.cpp:27"});
  CHECK_THAT(variants.at("ubsan-trap").at("failures").at(0).at("cause"),
             Contains("UBSan") && Contains("overflow"));
  CHECK(variants.at("ubsan-trap").at("passes_as") == "ubsan-trap~ubsan-overflow");
  if (has_kcfi) {
    CHECK(failures_in(variants.at("kcfi")) == Strings{"kcfi kcfi t.cpp:30"});
    CHECK(variants.at("kcfi").at("failures").at(0).at("check") == "kcfi");
    CHECK(variants.at("kcfi").at("passes_as").is_null());
  }
}

TEST_CASE("an assertion of libc++ is found on the project's line") {
  const Sandbox box;
  write_checks(box);
  const Json variant =
      test_bugs(box, "c++ -O2 t.cpp -o t", "./t vector", "-v libcxx-fast --cc clang-19")
          .exits(1)
          .json()
          .at("variants")
          .at("libcxx-fast");
  CHECK(failures_in(variant) == Strings{"./t vector libcxx-fast t.cpp:24"});
  CHECK(variant.at("failures").at(0).at("check") == "assertion");
}

TEST_CASE("a symbol that cannot be bound at start-up is found where it is used") {
  const Sandbox box;
  box.write("bugs/lazy.c", lazy_source);
  box.write("bugs/t.c", "int plug_in(int); int main(int count) { return plug_in(count); }");
  const Json variant = test_bugs(box,
                                 "cc -O2 -shared -fPIC lazy.c -o liblazy.so && cc t.c -L. -llazy "
                                 "-Wl,--allow-shlib-undefined -o t",
                                 "LD_LIBRARY_PATH=. ./t 2>/dev/null", "-v ubuntu")
                           .exits(1)
                           .json()
                           .at("variants")
                           .at("ubuntu");
  CHECK(failures_in(variant) == Strings{"LD_LIBRARY_PATH=. ./t 2>/dev/null full-relro lazy.c:4"});
  CHECK(variant.at("extra_builds") == 2);
}

TEST_CASE("a program that the tests build and remove again keeps its lines") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/Makefile", "check:\n\tcc -O2 t.c -o t && ./t _copy; s=$$?; rm t; exit $$s\n");
  const Json variant = test_bugs(box, "cc -O2 t.c -o other", "make -s check", "-v fortify-3")
                           .exits(1)
                           .json()
                           .at("variants")
                           .at("fortify-3");
  CHECK(failures_in(variant) == Strings{"make -s check fortify-3 t.c:8"});
}

TEST_CASE("a test that hangs is ended, and the others go on") {
  const Sandbox box;
  box.write("bugs/t.c", "volatile int spin = 1;\nint main(int count, char** words) {\n#ifdef SPIN\n"
                        "  while (words[1][0] == 'h' && spin) {}\n#endif\n}\n");
  box.write("bugs/run.sh", tap_script);
  const Json variant =
      test_bugs(box, "cc -O2 t.c -o t", "sh run.sh hangs later", "-v spin=-DSPIN --timeout 0.4s")
          .exits(1)
          .json()
          .at("variants")
          .at("spin");
  CHECK(failures_in(variant) == Strings{"hangs spin t.c:4"});
  CHECK(variant.at("failures").at(0).at("check") == "hang");
  CHECK(variant.at("passed") == 1);
}

TEST_CASE("a run that a check stops gets its line, in a build that has no debug information") {
  const Sandbox box;
  write_checks(box);
  const Reply reply = box.run("--src bugs --build 'c++ -O2 t.cpp -o t' --run './t vector' -v "
                              "baseline -v openssf -o r.db")
                          .exits(3);
  check_failed(reply.cell("openssf"), "run-failed",
               "(t.cpp:24); that comes from glibcxx-assertions, which -v "
               "'openssf~glibcxx-assertions' leaves out");
  CHECK(failures_in(reply.json().at("workloads").at(0).at("builds").at("openssf")) ==
        Strings{"null glibcxx-assertions t.cpp:24"});
  CHECK_THAT(box.sh("flagcost report r.db").out,
             Contains("t.cpp:24: printf(") && Contains("> main (t.cpp:24)"));
}

} // namespace flagcost::test
