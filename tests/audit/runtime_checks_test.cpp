// The checks that compilers and C++ libraries add to a program: kCFI, UBSan and libc++'s.
#include "audit/audit_folder.hpp"

namespace flagcost::test {
namespace {

constexpr std::string_view checked_source = R"(int table[10];
int sum(int a, int b) { return a + b; }
int element(int i) { return table[i]; }
char small[2];
int beyond(int wanted) { int* p = (int*)small; return wanted ? *p : 0; }
int call(int (*f)(int)) { return f(1) ^ 1; }
int tail(int (*f)(int)) { return f(1); }
int main(void) { return 0; })";

const Strings ubsan_mitigations{"ubsan-bounds", "ubsan-overflow", "ubsan-object-size"};

} // namespace

TEST_CASE("kCFI's checks are counted call by call, stripped or not") {
  const std::string clang =
      GENERATE("clang-19", "clang-19 -mretpoline", "clang-19 -mlvi-hardening",
               "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld-19",
               "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld-19 -mharden-sls=all");
  INFO(clang);
  const AuditFolder box;
  box.write("a.c", checked_source);
  box.write("b.c", "int other(int (*f)(int)) { return f(1) ^ 2; }");
  CHECK(summary(box.build(clang + " -O2 -fsanitize=kcfi a.c"), "kcfi") == "full 2/2");
  box.run("llvm-strip-19 out -o stripped");
  CHECK(summary(box.audit("stripped"), "kcfi") == "full 2/2");
  box.run(clang + " -w -O2 -c b.c");
  const auto mixed = box.build(clang + " -O2 -fsanitize=kcfi a.c b.o");
  CHECK(summary(mixed, "kcfi") == "partial 2/3");
  CHECK(culprits(mixed, "kcfi") == "other");
  CHECK(verdict(mixed, "cfi") == "absent");
}

TEST_CASE("each of UBSan's checks is told from the others, as a trap or a call") {
  const std::string command =
      GENERATE("clang-19 -fsanitize-trap=all", "clang-19 -fsanitize-minimal-runtime", "gcc",
               "clang-19 -fsanitize-trap=all --target=aarch64-linux-gnu -fuse-ld=lld-19");
  const AuditFolder box;
  box.write("a.c", checked_source);
  for (const auto& [check, promised] : {std::pair{"bounds", "ubsan-bounds"},
                                        {"signed-integer-overflow", "ubsan-overflow"},
                                        {"object-size", "ubsan-object-size"}}) {
    const auto file = box.build(command + " -O2 a.c -fsanitize=" + check);
    for (const auto& name : ubsan_mitigations) {
      INFO(command << " " << check << ": " << name);
      CHECK(verdict(file, name) == (name == promised ? "full" : "unverifiable"));
    }
  }
}

TEST_CASE("gcc's traps and strict flexible arrays are unverifiable") {
  const AuditFolder box;
  box.write("a.c", checked_source);
  const auto file =
      box.build("gcc -O2 a.c -fsanitize=undefined -fsanitize-undefined-trap-on-error");
  for (const auto& name : ubsan_mitigations) {
    CHECK(verdict(file, name) == "unverifiable");
    CHECK_THAT(finding(file, name).note, Catch::Contains("gcc's traps"));
  }
  CHECK(verdict(box.build("clang-19 -O2 a.c -fstrict-flex-arrays=3"), "strict-flex-arrays") ==
        "unverifiable");
}

TEST_CASE("libc++'s hardening mode is read from the names of its functions") {
  const AuditFolder box;
  box.write("a.cc", "#include <span>\nint pick(std::span<int> all) { return all[2]; }");
  box.write("b.cc",
            "#include <span>\nlong get(std::span<long> all) { return all[2]; }\nint main() {}");
  const std::string clang = "clang++-19 -std=c++20 -stdlib=libc++ ";
  const std::string mode = "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_";
  box.run(clang + mode + "EXTENSIVE -c a.cc && " + clang + mode + "NONE -c b.cc");
  CHECK(verdict(box.audit("a.o"), "libcxx-hardening") == "full");
  CHECK(finding(box.audit("a.o"), "libcxx-hardening").note == "the mode is extensive");
  CHECK(verdict(box.audit("b.o"), "libcxx-hardening") == "absent");
  CHECK(verdict(box.build(clang + "a.o b.o"), "libcxx-hardening") == "partial");
  box.run("strip out");
  CHECK(verdict(box.audit("out"), "libcxx-hardening") == "unverifiable");
  CHECK(verdict(box.build("g++ -std=c++20 b.cc"), "libcxx-hardening") == "no-sites");
  CHECK(verdict(box.build("gcc probe.c"), "libcxx-hardening") == "no-sites");
}

TEST_CASE("libc++'s checks count only if their tag says that a failure ends the program") {
  const auto [letters, expected] = GENERATE(table<std::string, std::string>({
      {"fqe", "full"},
      {"sqn", "full"},
      {"dee", "full"},
      {"fn", "full"},
      {"fie", "absent"},
      {"don", "absent"},
      {"nqe", "absent"},
      {"fxe", "unverifiable"},
      {"xqe", "unverifiable"},
      {"fi", "unverifiable"},
      {"fqee", "unverifiable"},
  }));
  INFO(letters);
  const AuditFolder box;
  box.write("a.cc", "[[gnu::abi_tag(\"" + letters + "220100\")]] int at(int* p) { return *p; }");
  CHECK(verdict(box.build("g++ -c a.cc"), "libcxx-hardening") == expected);
}

TEST_CASE("the stack probes of gcc 16, which touch one byte, count") {
  const AuditFolder box;
  box.write("a.c", "void use(char*); void big(void) { char a[20000]; use(a); }");
  box.run("gcc -O2 -fstack-clash-protection -S a.c && sed -i s/orq/orb/ a.s && grep orb a.s");
  CHECK(summary(box.build("gcc -c a.s"), "stack-clash") == "full 1/1");
}

} // namespace flagcost::test
