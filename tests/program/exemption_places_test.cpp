// `tune --exempt` finds the place for its patch in the forms that real code has.
#include "program/explain.hpp"

namespace flagcost::test {
namespace {

// WORK stands for the body of the function that does all the work.
constexpr std::string_view working_source = R"(#include <cstdio>
#include <cstring>
#define KEEP(x) __asm__ volatile("" : : "r"(x) : "memory")
#define ALIGNED(name) char name[8192] __attribute__((aligned(16)))
#define TWO(name) char name[8192], other[8]; KEEP(other)
static void rare(const char* text) { char name[64]; strcpy(name, text); KEEP(name); }
__attribute__((noinline)) void work(const char* text) {
  WORK
}
int main(int, char** words) { for (int i = 0; i < 300000; ++i) work(words[1]); puts("done"); }
)";

// The cost is made up: it is doubled as long as the program zeroes memory.
constexpr std::string_view costly_script =
    R"sh("$1"; objdump -d "$(command -v "$1")" | grep -qE 'memset|stos' && echo cost: 200 || echo cost: 100)sh";

// Returns the exemptions that are offered, or null if sampling is forbidden.
Json exemptions_for(const Sandbox& box, const std::string& arguments) {
  const Json report =
      box.sh("flagcost tune --exempt --try hidden --max-time 1m --layouts 1 --runs 3 -o t.db "
             "-v zero-init --format json " +
             arguments)
          .exits(0)
          .json();
  if (contains(report.at("conclusion").dump(), "no sampling")) {
    skip("sampling is forbidden");
    return {};
  }
  INFO(report.at("conclusion"));
  REQUIRE_FALSE(report.at("exemptions").empty());
  return report.at("exemptions");
}

std::string run_with_cost(const Sandbox& box, const std::string& program) {
  box.write("cost.sh", costly_script);
  return fmt::format(R"( --run 'sh "$SANDBOX/cost.sh" {}' --metric 'cost:ms:lower:cost: (\S+)')",
                     program);
}

} // namespace

TEST_CASE("a variable is exempted where the compiler takes that, or else with its function") {
  const auto [work, patched, words] = GENERATE(table<std::string, std::string, std::string>(
      {{"ALIGNED(a); KEEP(a);", "__attribute__((uninitialized)) ALIGNED(a);", "`a` in work"},
       {"char a[8192] [[gnu::aligned(16)]]; KEEP(a);", "((uninitialized)) char a[8192] [[",
        "`a` in work"},
       {"TWO(a); KEEP(a);", "init=uninitialized\"))) ", "no variable of work"},
       {"[&](int) mutable noexcept {\nTWO(a); KEEP(a);\n}(0);", "noexcept __attribute__((optimize(",
        "no variable of the lambda on line 8"}}));
  const Sandbox box;
  box.write("app/app.cc", replace_all(working_source, "WORK", work));
  const Json found = exemptions_for(box, "--src app --build 'c++ -O2 app.cc -o app'" +
                                             run_with_cost(box, "./app"));
  if (!found.is_null()) {
    CHECK_THAT(found.at(0).at("patch"), Contains(patched));
    CHECK_THAT(found.at(0).at("gives_up"), Contains(words));
  }
}

TEST_CASE("a site has the flag that costs, and advice that suits its code") {
  const std::string many_arrays = "\n#define A(x) char x[4000]; KEEP(x);\n#define B(x) A(x##1) "
                                  "A(x##2) A(x##3) A(x##4) A(x##5)\n"
                                  "B(a) B(b) B(c) B(d) B(e) B(f) B(g) B(h)";
  const std::string sum = "static std::vector<int> all(256); int sum = 0; KEEP(all.data());\n";
  // The last two are what the site must say, and what it must not.
  const auto [options, work, said, unsaid] = GENERATE_REF(table<std::string, std::string, Strings,
                                                                std::string>(
      {{"stack-strong+stack-clash",
        "volatile int size = 1 << 17; KEEP(__builtin_alloca(size));",
        {"stack-probe", "`alloca`"},
        "canary"},
       {"stack-strong+stack-clash", many_arrays, {"stack-probe", "variables together"}, "canary"},
       {"zero-init --cc clang-19",
        "struct S { S(int) {} char all[32768]; }; auto a = S(1); KEEP(&a);",
        {"`a` in work"},
        "alloca"},
       {"ubsan-overflow",
        sum + "KEEP(std::accumulate(all.begin(), all.end(), sum));",
        {"accumulate"},
        "--exempt"},
       {"ubsan-overflow",
        sum + "for (unsigned i = 0; i < 256; ++i) sum += [&] { return all[i]; }(); KEEP(sum);",
        {"nothing in work"},
        "lambda"},
       {"glibcxx-assertions",
        sum + "int* at = all.data(); for (int i = 0; i < 256; ++i) "
              "sum += std::clamp(i, at[i], at[255 - i]); KEEP(sum);",
        {"app.cc has none", "precondition"},
        "iterators"}}));
  const Sandbox box;
  box.write("app/app.cc", "#include <algorithm>\n#include <numeric>\n#include <vector>\n" +
                              replace_all(working_source, "WORK", work));
  // With link-time optimisation, the debug information names no file as the one that was compiled.
  box.project("--layouts 1 -o r.db -v " + options, "c++ -O3 -g -flto app.cc -o app").exits(0);
  const Json found = box.sh("flagcost explain r.db --max-time 0.5s --format json -v " +
                            split(options, ' ').front())
                         .exits(0)
                         .json();
  if (was_sampled(found)) {
    const std::string site = costliest_site(found).dump();
    for (const std::string& words : said) {
      CHECK_THAT(site, Contains(words));
    }
    CHECK_THAT(site, !Contains(unsaid));
  }
}

TEST_CASE("a function that UBSan slows has a site, though it has no check and includes its body",
          "[alone]") {
  const Sandbox box;
  box.write("app/body.h", "for (int i = 0; i < PASSES; ++i) __asm__ volatile(\"lfence\");\n");
  box.write("app/app.c", R"(#include <stdio.h>
__attribute__((noinline)) void work(void) {
#include "body.h"
}
int main(void) { work(); puts("done"); }
)");
  box.write("app/passes.h", "#ifndef PASSES\n#define PASSES 1000000\n#endif\n");
  box.project("-v 'slow=-fsanitize=bounds -fsanitize-undefined-trap-on-error -DPASSES=5000000' "
              "--layouts 1 -o r.db",
              "cc -O2 -g -include passes.h app.c -o app")
      .exits(0);
  if (const Json found = explained(box, "r.db", "slow"); was_sampled(found)) {
    const Json site = costliest_site(found);
    CHECK((site.at("kind") == "ubsan" && site.at("file") == "body.h" && site.at("share") > 0.8));
    CHECK_THAT(site.at("advice"), Contains("nothing in work is checked"));
  }
}

TEST_CASE("a package's own patches do not shift its sites, and its folder takes the exemption") {
  const Sandbox box;
  box.write("tiny/app.cc", replace_all(working_source, "WORK",
                                       "char key[32]; KEEP(key);\n  char a[8192]; KEEP(a);"));
  box.write("tiny/debian/source/format", "3.0 (quilt)\n");
  box.write("tiny/debian/patches/series", "shift\n");
  box.write("tiny/debian/patches/shift", "--- a/app.cc\n+++ b/app.cc\n@@ -1,2 +1,3 @@\n #include "
                                         "<cstdio>\n+// shifted\n #include <cstring>\n");
  box.write("tiny/debian/changelog",
            "tiny (1-1) unstable; urgency=low\n\n  * Made for a test.\n\n -- Test "
            "<test@example.invalid>  Mon, 01 Jan 2024 00:00:00 +0000\n");
  box.write("tiny/debian/control",
            "Source: tiny\nMaintainer: Test <test@example.invalid>\nRules-Requires-Root: no\n\n"
            "Package: tiny\nArchitecture: any\nDescription: made for a test\n");
  box.write("tiny/debian/rules", "#!/usr/bin/make -f\nclean:\nbuild-arch:\nbinary-arch:\n"
                                 "\tmkdir -p debian/tmp/usr/bin debian/tmp/DEBIAN\n\tc++ -O2 "
                                 "app.cc -o debian/tmp/usr/bin/tiny\n"
                                 "\tdpkg-gencontrol\n\tdpkg-deb --build debian/tmp ..\n");
  box.sh("chmod +x tiny/debian/rules").exits(0);
  const Json found = exemptions_for(box, "--deb ./tiny" + run_with_cost(box, "tiny"));
  if (!found.is_null()) {
    CHECK_THAT(found.at(0).at("gives_up"), Contains("`a` in work"));
    box.sh("flagcost report t.db --format patch | patch -p1 -d tiny && grep -F 'a[8192] __attr' "
           "tiny/app.cc")
        .exits(0);
  }
}

TEST_CASE("a suite that prints no result gets exemptions, and other flags only with its tests",
          "[alone]") {
  const Sandbox box;
  box.write("app/suite.cc", R"(#include <benchmark/benchmark.h>
static void Fill(benchmark::State& state) {
  for (auto _ : state) {
    char line[65536];
    char* start = line;
    benchmark::DoNotOptimize(start);
  }
}
BENCHMARK(Fill);
BENCHMARK_MAIN();
)");
  const std::string project =
      "--src app --build 'c++ -O2 suite.cc -o suite -lbenchmark' --run ./suite";
  const Json found = exemptions_for(box, project);
  CHECK((found.is_null() || found.at(0).at("line") == 4));
  CHECK(box.sh("flagcost report t.db --format json").json().at("candidates").empty());
  const std::string tune =
      "flagcost tune --try hidden --layouts 1 --runs 3 -v zero-init --format json " + project;
  CHECK_THAT(box.sh(tune).exits(2).err, Contains("--test-command"));
  // This test stands for one that the candidate breaks.
  const Json tried = box.sh(tune + " --test-command 'echo \"int f() { return 0; }\" | cc -xc -S -o "
                                   "- - | grep -c hidden | grep -x 0'")
                         .exits(0)
                         .json()
                         .at("candidates")
                         .at(0);
  CHECK(tried.at("status") == "test-failed");
}

TEST_CASE("each variable of a line has its own share, and a canary the array that brings it",
          "[alone]") {
  const Sandbox box;
  box.write("app/app.cc",
            replace_all(working_source, "WORK", "char a[6000], b[2000]; KEEP(a); KEEP(b);"));
  box.write("app/cold.cc",
            replace_all(replace_all(working_source, "300000", "100000"), "WORK",
                        "int y = 0; KEEP(&y);\n#ifdef __SSP_STRONG__\n  __asm__ volatile(\".rept "
                        "50; lfence; .endr\");\n#endif\n  if (text) rare(text);"));
  box.project("-v zero-init --layouts 1 -o r.db", "c++ -O2 -g app.cc -o app").exits(0);
  const Json found = explained(box, "r.db", "zero-init");
  if (!was_sampled(found)) {
    return;
  }
  const Json& sites = found.at("functions").at(0).at("sites");
  REQUIRE(sites.size() == 2);
  CHECK((sites[0].at("variable") == "a" && sites[1].at("variable") == "b"));
  CHECK(sites[0].at("share").get<double>() == Approx(3 * sites[1].at("share").get<double>()));
  // The fences in that function make its cost clear of any noise.
  box.project("-v stack-strong --layouts 1 -o cold.db", "c++ -O2 -g cold.cc -o app").exits(0);
  CHECK_THAT(explained(box, "cold.db", "stack-strong").dump(), Contains(R"("variable":"name")"));
}

} // namespace flagcost::test
