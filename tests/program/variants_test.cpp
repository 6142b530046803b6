#include "program/sandbox.hpp"

namespace flagcost::test {
namespace {

constexpr std::string_view assorted_source = R"(#include <cstdio>
#include <cstring>
#include <vector>
struct Shape { virtual int sides() const { return 0; } virtual ~Shape() {} };
struct Square : Shape { int sides() const override { return 4; } };
static int twice(int x) { return 2 * x; }
static int (*volatile pointer)(int) = twice;
__attribute__((noinline)) static int pick(int x, int y) {
  switch (x) {
  case 0: return y + 3;
  case 1: return y * 7;
  case 2: return y ^ 11;
  case 3: return y / 5;
  case 4: return y << 2;
  case 5: return pointer(y);
  default: return 0;
  }
}
int main(int argc, char **argv) {
  char text[20000], copy[32];
  std::vector<int> values(static_cast<unsigned>(argc) + 7);
  Shape *volatile shape = new Square;
  for (int i = 0; i < argc + 6; ++i) values[i] = pick(i, values[argc] + shape->sides());
  int length = std::snprintf(text, argc * 20, "%d %d", values[argc], values[argc + 4]);
  std::memcpy(copy, text, length + 1);
  std::printf("%s\n", copy);
  delete shape;
  return argv[0] == nullptr;
}
)";

// The names in the last part of `flagcost list`.
Strings built_in_variants(const Sandbox& box) {
  const std::string listing = box.sh("flagcost list").exits(0).out;
  Strings names;
  for (const auto& line : lines(listing.substr(listing.find("\nVariants\n")))) {
    if (line.starts_with("  ") && line.at(2) != ' ') {
      names.push_back(split(trim(line), ' ').front());
    }
  }
  return names;
}

// The kernel decides on the process settings, not the compiler.
bool kernel_lacks(const std::string& variant) {
  const std::string status = read_file("/proc/self/status");
  return (variant == "ssbd" && !contains(status, "Speculation_Store_Bypass:\tthread vulnerable")) ||
         (variant == "stibp" &&
          !contains(status, "SpeculationIndirectBranch:\tconditional enabled"));
}

Strings unsupported_by(const std::string& compiler) {
  const Sandbox box;
  box.write("app/app.cpp", assorted_source);
  const Strings names = without(built_in_variants(box), {"overflow-checks"}); // it is for Rust
  REQUIRE(names.front() == "baseline");
  const Reply reply = box.project(fmt::format("--cc {} --runs 1 --method alternate -v {}", compiler,
                                              join({names.begin() + 1, names.end()}, " -v ")),
                                  "$CXX -O2 -c app.cpp && $CXX -O2 app.o -o app");
  Strings unsupported;
  for (const auto& name : names) {
    const Json cell = reply.exits(3).cell(name);
    INFO(name << ": " << cell.dump());
    if (kernel_lacks(name)) {
      CHECK(cell.at("status") == "unsupported");
    } else if (cell.at("status") == "unsupported") {
      unsupported.push_back(name);
    } else {
      CHECK(cell.at("status") == "ok");
    }
  }
  std::ranges::sort(unsupported);
  return unsupported;
}

} // namespace

TEST_CASE("gcc applies every built-in variant that it supports") {
  Strings expected = split("branch-protection bti cfi kcfi libcxx libcxx-debug libcxx-extensive "
                           "libcxx-fast lvi-cfi lvi-hardening pac-ret safe-stack seses slh "
                           "ubsan-minimal ubsan-minimal-bounds ubsan-minimal-object-size "
                           "ubsan-minimal-overflow",
                           ' ');
  const int version = std::stoi(must_run(".", "gcc -dumpversion"));
  for (const auto& [name, since] :
       {std::pair{"strict-flex-arrays", 13}, {"fhardened", 14}, {"zero-padding", 15}}) {
    if (version < since) {
      expected.emplace_back(name);
    }
  }
  std::ranges::sort(expected);
  CHECK(unsupported_by("gcc") == expected);
}

TEST_CASE("clang applies every built-in variant that it supports") {
  CHECK(unsupported_by("clang-19") == Strings{"branch-protection", "bti", "fhardened",
                                              "lvi-branch-register", "lvi-complete", "pac-ret",
                                              "retpoline-inline", "zero-padding"});
}

TEST_CASE("a sum has the mitigations of all its parts") {
  const Sandbox box;
  const Strings sums{"retpoline+stack-strong", "lvi-ret+lvi-branch", "lvi-branch+lvi-ret"};
  const Json builds =
      box.project("-v " + join(sums, " -v ")).exits(0).json().at("workloads").at(0).at("builds");
  CHECK(builds.at(sums[0]).at("mitigations").at("retpoline").at("verdict") == "full");
  CHECK(builds.at(sums[0]).at("mitigations").at("stack-protector").at("protected") > 0);
  for (const auto& sum : {sums[1], sums[2]}) {
    CHECK(builds.at(sum).at("mitigations").at("lfence-before-ret").at("verdict") == "full");
    CHECK(builds.at(sum).at("mitigations").at("lfence-before-branch").at("protected") > 0);
  }
}

TEST_CASE("conflicting sums are refused with the reason") {
  const Sandbox box;
  for (const auto& [sum, reason] : {std::pair{"retpoline+cet", "shadow stack"},
                                    {"ubuntu+retpoline", "shadow stack"},
                                    {"retpoline+retpoline-inline", "would replace"},
                                    {"stack-all+stack-strong", "would replace"},
                                    {"fortify-3+fortify-2", "would replace"}}) {
    CHECK_THAT(box.project(fmt::format("-v {}", sum)).exits(2).err,
               Contains(sum) && Contains(reason));
  }
}

TEST_CASE("a variant with its own compiler is compared with that compiler's baseline") {
  const Sandbox box;
  box.write_study();
  box.write("app/app.c",
            "#if __clang__ && !COST\n#define COST 50\n#endif\n" + read_file(box / "app/app.c"));
  const Reply reply = box.run("study.toml -v baseline -v slow -v slow@clang-19").exits(0);
  CHECK(reply.cell("slow").at("slowdown").get<double>() == Approx(1.5));
  CHECK(reply.cell("slow@clang-19").at("slowdown").get<double>() == Approx(3));
  CHECK(reply.cell("baseline@clang-19").at("value") == 50);
  CHECK(box.run("study.toml --cc clang-19").exits(0).cell("baseline").at("value") == 50);

  box.write("first.toml", "[variant.first]\ncompiler = 'clang-19'\n");
  const Reply other = box.run("study.toml -v first.toml -v slow").exits(0);
  CHECK(other.cell("first").at("value") == 50);
  CHECK(other.cell("slow").at("slowdown").get<double>() == Approx(1.5));
}

TEST_CASE("a flag or a promise of the other architecture gets no number") {
  const Sandbox box;
  box.write("promise.toml", "[variant.promise]\nflags = '-DTAG=1'\nmitigations = ['bti']\n");
  const Reply reply =
      box.project("--cc clang-19 -v 'known=-mbranch-protection=standard -Wl,-z,now' "
                  "-v unknown=-msign-return-address=all -v promise.toml")
          .exits(3);
  check_failed(reply.cell("known"), "unsupported", "-mbranch-protection");
  check_failed(reply.cell("unknown"), "unsupported", "-msign-return-address");
  check_failed(reply.cell("promise"), "not-applied", "does not exist on x86-64");
}

} // namespace flagcost::test
