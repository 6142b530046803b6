// Calls of the C library that do not name their target: through a register, a thunk or an offset.
#include "audit/audit_folder.hpp"

namespace flagcost::test {
namespace {

// Each function has one call that FORTIFY replaces. In `crowded`, no register is left for the
// address of printf.
constexpr std::string_view library_calls = R"(#include <stdio.h>
#include <string.h>
__attribute__((weak)) long use(char* text, long n) { return *text + n; }
void loop(int n, char** v) { for (int i = 0; i < n; i++) printf("%d %s\n", i, v[i]); }
int tail(int n) { return fprintf(stderr, "%d\n", n); }
void copy(char* text) { char local[16]; strcpy(local, text); use(local, 0); }
void print(int n) { char local[16]; sprintf(local, "%d", n); use(local, 0); }
long crowded(char* p, long a, long b, long c, long d, long e) {
  for (long i = 0; i < *p; i++) {
    printf("%ld\n", a); a += use(p, b); b += use(p, c); c += use(p, d); d += use(p, e); e += i;
  }
  return a + b + c + d + e;
}
int main(void) { return 0; })";

const std::string fortified = " -D_FORTIFY_SOURCE=2";

} // namespace

TEST_CASE("a call of the C library is a site by whichever way it gets there") {
  const std::string compiler =
      GENERATE("clang-19 -fno-plt", "clang-19 -fno-plt -mretpoline", "clang-19 -fno-plt -mlvi-cfi",
               "clang-19 -mcmodel=large", "gcc -fno-plt -mindirect-branch=thunk",
               "gcc -fno-plt -mindirect-branch=thunk-inline", "gcc -mcmodel=large",
               "gcc -mcmodel=large -fno-plt", "aarch64-linux-gnu-gcc -fno-plt",
               "aarch64-linux-gnu-gcc -fno-plt -mcmodel=tiny",
               "aarch64-linux-gnu-gcc -fno-plt -mharden-sls=all");
  const std::string kind = GENERATE("-c -fpic", "-c -fno-pie", "-s", "-shared -fPIC",
                                    "-no-pie -fno-pie", "-static -fno-pie");
  INFO(compiler << ' ' << kind);
  const AuditFolder box;
  box.write("a.c", library_calls);
  const std::string command = compiler + " -O2 a.c " + kind;
  const auto plain = box.build(command);
  CHECK(summary(plain, "fortify") == "absent 0/5");
  CHECK(summary(plain, "fortify-1") == "absent 0/1");
  // From glibc 2.40 on, clang's calls of printf share one function that makes the checked call.
  const bool shares_calls = compiler.starts_with("clang") && __GLIBC_PREREQ(2, 40);
  CHECK(summary(box.build(command + fortified), "fortify") ==
        (shares_calls ? "full 4/4" : "full 5/5"));
}

TEST_CASE("the large code model's calls are found with each linker, and without optimisation") {
  const std::string flags =
      GENERATE("-O2 -fuse-ld=gold", "-O2 -fuse-ld=lld", "-O2 -Wl,-z,now", "-O0", "-O0 -fno-plt");
  INFO(flags);
  const AuditFolder box;
  box.write("a.c", library_calls);
  for (const std::string compiler : {"gcc ", "clang-19 "}) {
    CHECK_THAT(culprits(box.build(compiler + flags + " -mcmodel=large a.c"), "fortify"),
               Catch::Contains("crowded loop") && Catch::Contains("tail"));
  }
}

TEST_CASE("an object's call through a thunk that it only names is a site") {
  const AuditFolder box;
  box.write("a.c", library_calls);
  for (const std::string compiler :
       {"gcc -mindirect-branch=thunk-extern", "clang-19 -mretpoline-external-thunk"}) {
    CHECK(summary(box.build(compiler + " -O2 -fno-plt -c a.c"), "fortify") == "absent 0/5");
  }
}

TEST_CASE("a plain function whose calls cannot be found does not pass") {
  const std::string compiler = GENERATE("gcc", "gcc -c", "gcc -no-pie -fno-pie", "gcc -static",
                                        "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -c");
  const auto [use, with_checked_call] = GENERATE(table<std::string, std::string>({
      {"void* table[] = {printf};", "unverifiable"},
      {"void* pick(void) { return printf; }", "unverifiable"},
      // No flag could check a call through this pointer, as that would know no buffer's size.
      {"void* table[] = {strcpy};", "full"},
      {"void* pick(void) { return strcpy; }", "full"},
  }));
  INFO(compiler << ' ' << use);
  const AuditFolder box;
  const std::string start = "#include <stdio.h>\n#include <string.h>\n" + use;
  box.write("a.c", start + "int main(void) { return 0; }");
  box.write("b.c", start + R"(int main(int n) { return printf("%d", n); })");
  CHECK(verdict(box.build(compiler + " -O2 a.c"), "fortify") == "unverifiable");
  CHECK(verdict(box.build(compiler + " -O2 b.c" + fortified), "fortify") == with_checked_call);
}

TEST_CASE("a pointer to fprintf does not pass, whatever the debug information says") {
  const AuditFolder box;
  box.write("a.c", R"(#include <stdio.h>
    __attribute__((weak)) void use(void* function) {}
    int main(int n) { printf("%d", n); use(fprintf); })");
  CHECK(verdict(box.build("gcc -g -O2 a.c" + fortified), "fortify") == "unverifiable");
}

TEST_CASE("a call that may go to either of two functions does not pass") {
  const AuditFolder box;
  box.write("a.c", R"(#include <stdio.h>
    int f(int n, char* s) { return (n ? printf : scanf)(s, n) + 1; }
    int main(int n) { return printf("%d", n); })");
  for (const std::string compiler : {"gcc", "gcc -no-pie -fno-pie", "aarch64-linux-gnu-gcc -c"}) {
    CHECK_THAT(verdict(box.build(fmt::format("{} -O2 a.c{}", compiler, fortified)), "fortify"),
               Catch::Matches("partial|unverifiable"));
  }
}

TEST_CASE("an address that is changed on its way to a call does not pass beside checked calls") {
  const AuditFolder box;
  box.write("a.c", library_calls);
  box.write("b.s", "f: mov strcpy@GOTPCREL(%rip),%rax; not %rax; not %rax; jmp *%rax\n");
  const auto file = box.build("gcc -O2 a.c b.s" + fortified);
  CHECK(summary(file, "fortify") == "unverifiable 5/5");
  CHECK_THAT(finding(file, "fortify").note, Catch::Contains("plain strcpy"));
}

TEST_CASE("the target of a call is followed through the frame") {
  const AuditFolder box;
  box.write("f.s", R"(f: sub $24,%rsp; movabs $printf@PLTOFF,%rax; mov %rax,8(%rsp); call g
    add %rbx,8(%rsp); push %rax; call *16(%rsp); add $32,%rsp; ret)");
  CHECK(summary(box.build("gcc -c f.s"), "fortify") == "absent 0/1");
}

TEST_CASE("a static program that calls nothing to fortify has no sites") {
  const AuditFolder box;
  box.write("a.c", "int puts(const char*); int main(void) { return puts(\"a\"); }");
  for (const std::string compiler :
       {"gcc -static", "gcc -static-pie", "aarch64-linux-gnu-gcc -static"}) {
    CHECK(verdict(box.build(compiler + " -O2 a.c"), "fortify") == "no-sites");
  }
}

TEST_CASE("the other checks that go by names see the large code model's calls") {
  const std::string kind = GENERATE("-c -fPIC", "-c -fno-pie", "-shared -fPIC");
  INFO(kind);
  const AuditFolder box;
  box.write("a.cc", R"(#include <vector>
    void use(char*);
    int sum(std::vector<int>& all, int n) { char local[9]; use(local); return all[n] + n; })");
  const auto file = box.build(
      "g++ -O2 -mcmodel=large -D_GLIBCXX_ASSERTIONS -fsanitize=signed-integer-overflow a.cc " +
      kind);
  CHECK(verdict(file, "glibcxx-assertions") == "full");
  CHECK(verdict(file, "ubsan-overflow") == "full");
}

TEST_CASE("diff sees FORTIFY go from calls through a thunk") {
  const AuditFolder box;
  box.write("a.c", library_calls);
  const std::string compile = "clang-19 -O2 -fno-plt -mretpoline a.c";
  box.run("mkdir old new && " + compile + fortified + " -o old/app && " + compile + " -o new/app");
  const Answer answer = box.flagcost("diff old new --format json");
  CHECK_THAT(each(answer.exits(1).json()["regressions"], "mitigation"), Catch::Contains("fortify"));
}

} // namespace flagcost::test
