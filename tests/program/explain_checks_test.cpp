// The sites of memory-safety flags: `explain` names them, and `tune --exempt` patches them.
#include "program/explain.hpp"

namespace flagcost::test {
namespace {

std::string checks_program() {
  return read_file(source_root() / "tests/program/programs/checks.cc");
}

std::ptrdiff_t line_marked(const std::string& kind) {
  const Strings all = lines(checks_program());
  return 1 + std::ranges::find_if(all, [&](auto& line) { return line.ends_with("// " + kind); }) -
         all.begin();
}

constexpr std::string_view three_buffers = R"(#include <cstdio>
#define APART __attribute__((noinline)) void
#define KEEP(x) __asm__ volatile("" : : "r"(x) : "memory")
APART first() { char a[8192]; KEEP(a); }
APART second() { char b[8192]; KEEP(b); }
APART third() { char c[8192]; KEEP(c); }
int main() { for (int i = 0; i < 100000; ++i) { first(); second(); third(); } puts("done"); }
)";

// run.sh prints a cost that depends only on the patches, so that no verdict rests on the machine's
// noise. The sites are still found by sampling.
Reply tune_with_exemptions(const Sandbox& box, const std::string& source,
                           const std::string& arguments) {
  return box.sh(fmt::format(
      R"(flagcost tune --src app --build 'c++ -O2 -Werror "{0}" -o app' --run 'sh run.sh' )"
      R"(--metric 'cost:ms:lower:cost: (\S+)' --exempt --try hidden --max-time 1m --runs 3 -o t.db --format json {1})",
      source, arguments));
}

} // namespace

TEST_CASE("each memory-safety flag's costliest site is the planted one", "[alone]") {
  const std::string compiler = GENERATE("gcc", "clang-19");
  const Sandbox box;
  box.write("app/checks.cc", checks_program());
  for (const auto& [kind, part, words] :
       {std::tuple<std::string, std::string, std::string>{"zero-init", "zero-init",
                                                          R"("variable":"line")"},
        {"assertion", "glibcxx-assertions", "operator[]"},
        {"ubsan", "ubsan-overflow", "-fsanitize=signed-integer-overflow"},
        {"fortify", "fortify-3", R"("detail":"memcpy")"},
        {"stack-probe", "stack-clash", R"("bytes":262144)"}}) {
    // Zeroing that large frame would hide its probes.
    const std::string variant = kind == "stack-probe"
                                    ? "stack-strong+stack-clash"
                                    : "zero-init+glibcxx-assertions+ubsan-overflow+fortify-3";
    box.sh("rm -f r.db");
    box.project(
           fmt::format("-v {} --cc {} --layouts 1 --method alternate -o r.db", variant, compiler),
           "c++ -O3 -g checks.cc -o app", "./app " + kind)
        .exits(0);
    const Json found =
        box.sh("flagcost explain r.db --max-time 0.1s --format json -v " + variant).exits(0).json();
    if (!was_sampled(found)) {
      return;
    }
    const Json site = costliest_site(found);
    INFO(site.dump(2));
    CHECK(site.at("kind") == kind);
    CHECK(site.at("line") == line_marked(kind));
    CHECK(site.at("part") == part);
    CHECK_THAT(site.dump(), Contains(words) && Contains("keeps the protection"));
    CHECK((kind != "assertion" || site.at("unvectorised_loop") == line_marked(kind) - 1));
  }
}

TEST_CASE("time in a header's function or deep in a library goes to the project's line",
          "[alone]") {
  const Sandbox box;
  box.write("app/app.cc", R"(#include <cstdio>
#include <vector>
int main(int count, char**) {
  std::vector<int> all(8);
  char text[64];
  for (int round = 0; round < 10000000 / (count * count * count * count); ++round) {
    if (count == 1) all[round % 8] = round;
#ifdef _FORTIFY_SOURCE
    if (count == 2) snprintf(text, sizeof text, "%d %s", round, "words");
#endif
  }
})");
  box.project("-v assert=-D_GLIBCXX_ASSERTIONS -v none --layouts 1 -o r.db",
              "c++ -O2 -fno-inline -g app.cc -o app")
      .exits(0);
  box.project("-v fortify-3 --layouts 1 -o deep.db", "c++ -O2 -g app.cc -o app", "./app deep")
      .exits(0);
  if (const Json found = explained(box, "r.db", "assert"); was_sampled(found)) {
    CHECK(found.at("functions").dump().find("operator[](") == std::string::npos);
    const Json site = costliest_site(explained(box, "deep.db", "fortify-3"));
    CHECK((site.at("line") == 9 && site.at("detail") == "snprintf" && site.at("share") > 0.8));
  }
}

TEST_CASE("each kind of exemption is a patch that applies, builds and takes the check away") {
  const auto [kind, variant, sign] = GENERATE(table<std::string, std::string, std::string>(
      {{"zero-init", "zero-init", "line[16384] __attribute__((uninitialized))"},
       {"assertion", "glibcxx-assertions", "#undef _GLIBCXX_ASSERTIONS"},
       {"ubsan", "ubsan-overflow",
        R"(no_sanitize("signed-integer-overflow"))) APART int total_of)"},
       {"fortify", "fortify-3", "__builtin_memcpy(to"},
       {"canary", "stack-strong", "no_stack_protector)) APART int next_digit"},
       {"stack-probe", "stack-clash",
        R"("no-stack-clash-protection"))) APART int with_large_frame)"}}));
  const Sandbox box;
  // The source has CRLF and a space in its name, and none of the exemptions that it has for the
  // benchmark.
  box.write("checks.cc", checks_program());
  box.write("app/sign", sign);
  box.sh(R"(sed -E '/^#/!{s/^UNLESS_EXEMPT\(, .*//; s/ UNLESS_EXEMPT\(, .*\)//; s/UNLESS_EXEMPT\((\w+), [^()]*(\(\))?\)/\1/}; s/$/\r/' checks.cc >'app/my checks.cc')")
      .exits(0);
  box.write("app/run.sh",
            fmt::format("./app {}\nif [ \"$(cksum <app)\" = \"$(cat \"$SANDBOX/plain\")\" ]; then "
                        "echo cost: 100\n"
                        "elif grep -qFf sign *.cc; then echo cost: 100; else echo cost: 200; fi\n",
                        kind));
  box.sh("cd app && c++ -O2 *.cc -o ../app.plain && cksum <../app.plain >../plain").exits(0);
  const std::string before = read_file(box / "app/my checks.cc");
  const Json report =
      tune_with_exemptions(box, "my checks.cc", "--layouts 1 -v " + variant).exits(0).json();
  if (contains(report.at("conclusion").dump(), "no sampling")) {
    skip("sampling is forbidden");
    return;
  }
  INFO(report.at("conclusion"));
  REQUIRE(report.at("exemptions").size() == 1);
  const Json& exemption = report.at("exemptions").at(0);
  CHECK((exemption.at("file") == "my checks.cc" && exemption.at("line") == line_marked(kind)));
  CHECK(exemption.at("slowdown").get<double>() == Approx(1));
  CHECK(report.at("best").is_null());
  CHECK(read_file(box / "app/my checks.cc") == before);
  box.sh("flagcost report t.db --format patch | git -C app apply 2>&1 && cd app && grep -qFf sign "
         "*.cc && c++ -O2 -Werror -c *.cc")
      .exits(0);
  for (const auto& [name, after] : exemption.at("mitigations").items()) {
    const Json& whole =
        report.at("workloads").at(0).at("builds").at(variant).at("mitigations").at(name);
    CHECK(
        (kind == "zero-init" || kind == "ubsan" || after.at("protected") < whole.at("protected")));
  }
}

TEST_CASE("an exemption that helps one row is found among the noise of another") {
  const Sandbox box;
  box.write("app/app.cc", R"(#include <cstdio>
__attribute__((noinline)) void work() { char a[8192]; __asm__ volatile("" : : "r"(a) : "memory"); }
int main() { for (int i = 0; i < 300000; ++i) work(); puts("done"); }
)");
  // Each build's second row is 100, 125 or 80 in turn, and the exempted build is a step ahead.
  box.write("app/run.sh",
            R"sh(./app; echo >>"$SANDBOX/$(pwd | cksum)"; turn=$(wc -l <"$SANDBOX/$(pwd | cksum)")
if objdump -d app | grep -qE 'memset|stos'; then echo cost: 200; else echo cost: 100; fi
grep -q uninitialized app.cc && turn=$((turn + 1))
echo noise: $(echo 100 125 80 | cut -d' ' -f$((turn % 3 + 1))))sh");
  const Json report =
      tune_with_exemptions(box, "app.cc",
                           R"(--layouts 1 -v zero-init --metric 'noise:ms:lower:noise: (\S+)')")
          .exits(0)
          .json();
  if (contains(report.at("conclusion").dump(), "no sampling")) {
    skip("sampling is forbidden");
    return;
  }
  INFO(report.at("conclusion"));
  CHECK(report.at("exemptions").size() == 1);
}

TEST_CASE("with a budget, the fewest exemptions that fit are given, and the gate still fails") {
  const Sandbox box;
  box.write("app/app.cc", three_buffers);
  box.write("app/run.sh", R"(./app; cost=100
if objdump -d app | grep -qE 'memset|stos'; then for weight in a:5 b:50 c:20; do
  grep -q "char ${weight%:*}.8192. __attr" app.cc || cost=$((cost + ${weight#*:}))
done; fi; echo cost: $cost)");
  const Json report =
      tune_with_exemptions(box, "app.cc", "-v zero-init --budget 10%").exits(1).json();
  if (contains(report.at("conclusion").dump(), "no sampling")) {
    skip("sampling is forbidden");
    return;
  }
  CHECK(transformed(report.at("exemptions"), [](const Json& one) {
          return one.at("line").get<int>();
        }) == std::vector{5, 6});
  CHECK(report.at("exemptions").at(0).at("gives_up") ==
        "`b` in second is no longer zeroed; all other variables are");
  CHECK(report.at("exemptions").at(1).at("gives_up") == "`c` in third is no longer zeroed");
  CHECK_THAT(report.at("conclusion"),
             Contains("less protection") && Contains("That fits the budget"));
  // A later report offers no more than `tune` has.
  CHECK(box.sh("flagcost report t.db --format patch | grep -c '^+.*uninit'").out == "2\n");
}

TEST_CASE("an exemption that gains nothing on top of another is not offered") {
  const Sandbox box;
  box.write("app/app.cc", three_buffers);
  // Once `b` is exempted, `a` costs nothing.
  box.write("app/run.sh", R"(./app; cost=100; has() { ! grep -q "char $1.8192. __attr" app.cc; }
if objdump -d app | grep -qE 'memset|stos'; then
  if has b && has a; then cost=150; elif has b; then cost=120; fi
  if has c; then cost=$((cost + 10)); fi
fi; echo cost: $cost)");
  const Json report =
      tune_with_exemptions(box, "app.cc", "--layouts 1 -v zero-init").exits(0).json();
  if (contains(report.at("conclusion").dump(), "no sampling")) {
    skip("sampling is forbidden");
    return;
  }
  REQUIRE_FALSE(report.at("exemptions").empty());
  CHECK_THAT(report.at("exemptions").dump(), Contains("`b` in") && !Contains("`a` in"));
}

} // namespace flagcost::test
