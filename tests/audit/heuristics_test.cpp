// The checks that must infer from the code what the source had.
#include "audit/audit_folder.hpp"

namespace flagcost::test {
namespace {

const std::string headers =
    "#include <setjmp.h>\n#include <stdarg.h>\n#include <stdio.h>\n#include <string.h>\n"
    "#include <unistd.h>\nvoid use(void*); extern void* kept;\n";

std::string each_compiler() {
  return GENERATE("gcc", "clang-19", "aarch64-linux-gnu-gcc",
                  "clang-19 --target=aarch64-linux-gnu");
}

audit::FileAudit compile(const std::string& command, const std::string& source) {
  const AuditFolder box;
  box.write("one.c", headers + source);
  return box.build(command + " -c one.c");
}

} // namespace

TEST_CASE("a function that the strong protector would guard is found without it") {
  const std::string compiler = each_compiler();
  const std::string level = GENERATE(" -O0", " -O2", " -Os");
  const std::string source = R"(
    int zeroed(int fd, long n) { char b[64] = {0}; read(fd, b, n); return b[3]; }
    int indexed(int i, int j) { volatile int all[40]; all[i] = 1; return all[j]; }
    int stored(void) { int x = 1; kept = &x; use(0); return x; }
    int variable(int n) { char b[n]; use(b); return b[0]; }
    int copied(char* s, char* t) { char b[512]; memcpy(b, s, 512); return puts(strcat(b, t)); }
    int scaled(int* s, int i) { int a[16]; for (int k = 0; k < 16; ++k) a[k] = s[k] * 3; return a[i]; }
    int digits(unsigned n, int i) { char d[9]; int k = 0; do d[k++] = n % 10; while (n /= 10); return d[i]; }
    void last(int n) { char b[9]; if (n) { use(b); _exit(0); } use(0); }
    int in_loop(int n) { long x = 0; while (n--) { use(0); if (n & 1) use(&x); } return x; })";
  INFO(compiler << level);
  CHECK(summary(compile(compiler + level + " -fstack-protector-strong", source),
                "stack-protector") == "full 9/9");
  CHECK(summary(compile(compiler + level, source), "stack-protector") == "absent 0/9");
}

TEST_CASE("an address in the frame is followed along a jump to a nop") {
  const AuditFolder box;
  box.write("a.s", ".globl f; .type f, @function; f: sub $72, %rsp; mov %rsp, %rdi\n"
                   "test %esi, %esi; jne 1f; xor %edi, %edi\n"
                   "1: nop; call use; add $72, %rsp; ret; .size f, . - f\n");
  CHECK(summary(box.build("gcc -c a.s"), "stack-protector") == "absent 0/1");
}

TEST_CASE("parameters and the compiler's own copies raise no false alarm") {
  const std::string compiler = each_compiler();
  const std::string level = GENERATE(" -O0", " -O2", " -Os");
  const std::string source = R"(
    struct Pair { long a, b; };
    struct Many { struct Pair a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t; };
    void take(struct Many);
    int guarded(void) { char b[9]; use(b); return b[1]; }
    int changed(int x) { x = x ? x + 1 : 7; use(&x); return x; }
    double real(double x) { use(&x); return x; }
    long pair(struct Pair p) { use(&p.b); return p.a; }
    long late(long a, long b, long c, long d, long e, long f, long g, long h, char i) { use(&i); return i; }
    int copies(struct Many* m) { take(*m); return 1; }
    int byte(long x, int i) { return ((char*)&x)[i]; }
    struct Node { struct Node* next; }* fresh(void);
    void* chain(int n) { struct Node *head = 0, **tail = &head; while (n--) tail = &(*tail = fresh())->next; return head; }
    void ends(void) { char b[9]; use(b); _exit(0); })";
  INFO(compiler << level);
  const auto file = compile(compiler + level + " -fstack-protector-strong", source);
  CHECK(culprits(file, "stack-protector").empty());
  CHECK(verdict(file, "stack-protector") == "full");
}

TEST_CASE("the parameters of empty classes in the C++ library need no canary") {
  const AuditFolder box;
  box.write("sort.cc", R"(#include <algorithm>
    #include <vector>
    int main(int n, char**) { std::vector<int> v(n); std::stable_sort(v.begin(), v.end()); return v[0]; })");
  const std::string compiler = GENERATE("g++", "aarch64-linux-gnu-g++");
  const auto file = box.build(compiler + " -O0 -fstack-protector-strong sort.cc");
  CHECK(culprits(file, "stack-protector").empty());
  CHECK(verdict(file, "stack-protector") == "full");
}

TEST_CASE("a canary is known wherever its guard lies") {
  const std::string command = GENERATE(
      "gcc -mstack-protector-guard=global guard.c",
      "gcc -mstack-protector-guard=global guard.c -s -static", "gcc -fno-pic -mcmodel=kernel -c",
      "aarch64-linux-gnu-gcc -s", "aarch64-linux-gnu-gcc -static -s",
      "aarch64-linux-gnu-gcc -fno-pie -no-pie",
      "aarch64-linux-gnu-gcc -c -mstack-protector-guard=sysreg -mstack-protector-guard-reg=sp_el0 "
      "-mstack-protector-guard-offset=8");
  INFO(command);
  const AuditFolder box;
  box.write("guard.c", "unsigned long __stack_chk_guard = 1;");
  CHECK(summary(box.build(command + " -O2 -fstack-protector-strong probe.c"), "stack-protector") ==
        "full 4/4");
}

TEST_CASE("a frame just beyond the guard needs a probe") {
  const std::string compiler = each_compiler() + " -O2";
  const int size =
      (contains(compiler, "aarch64") ? 65'536 : 4096) + GENERATE(24, 192, 900, 5000, 70'000);
  INFO(compiler << " " << size);
  const std::string source = fmt::format("int f(void) {{ char b[{}]; use(b); return 1; }}", size);
  CHECK(summary(compile(compiler, source), "stack-clash") == "absent 0/1");
  const std::string flags = contains(compiler, "--target") ? " -mstack-probe-size=65536" : "";
  CHECK(summary(compile(compiler + flags + " -fstack-clash-protection", source), "stack-clash") ==
        "full 1/1");
}

TEST_CASE("so does a large alloca of constant size, and a large alignment") {
  const std::string compiler = each_compiler() + GENERATE(" -O0", " -Os");
  const std::string work =
      GENERATE("use(__builtin_alloca(200000));", "if (n) use(__builtin_alloca(200000));",
               "_Alignas(131072) char b[16]; use(b);");
  INFO(compiler << " " << work);
  const std::string source = fmt::format("int f(int n) {{ {} return 1; }}", work);
  CHECK(summary(compile(compiler, source), "stack-clash") == "absent 0/1");
  CHECK(summary(compile(compiler + " -fstack-clash-protection", source), "stack-clash") ==
        "full 1/1");
}

TEST_CASE("a call that FORTIFY would check is found without it") {
  const std::string compiler = GENERATE("gcc -O2", "aarch64-linux-gnu-gcc -O2", "gcc -Os");
  const std::string call =
      GENERATE("read(0, b, n)", "fgets(b, n, stdin)", R"(sprintf(b, "%d", n))", "strncpy(b, s, n)",
               "strcpy(b, s)", "longjmp(kept, 1)", R"(snprintf(s, n, "%d", n))");
  INFO(compiler << " " << call);
  const std::string source =
      "int f(char* s, int n) { char b[64]; " + call + "; use(b); return 1; }";
  CHECK(summary(compile(compiler + " -D_FORTIFY_SOURCE=2", source), "fortify") == "full 1/1");
  CHECK(summary(compile(compiler, source), "fortify") == "absent 0/1");
}

TEST_CASE("a copy of an untested length is found, and those that were proved safe are not") {
  const std::string compiler = each_compiler() + " -O2";
  INFO(compiler);
  const std::string unsafe =
      "int f(char* s, long n) { char b[64]; memcpy(b, s, n); use(b); return 1; }";
  CHECK(summary(compile(compiler, unsafe), "fortify") == "absent 0/1");
  CHECK(summary(compile(compiler, unsafe), "fortify-1") == "absent 0/1");
  const auto safe = compile(compiler + " -D_FORTIFY_SOURCE=2", R"(
    void chosen(int n) { char b[64]; strcpy(b, n ? "a rather long greeting" : "hi"); use(b); }
    void tested(char* s, unsigned long n) { char b[999]; if (n < 900) memcpy(b, s, n); use(b); }
    void masked(char* s, unsigned long n) { char b[999]; memcpy(b, s, n & 511); use(b); }
    void loop(char* s, int n) { char b[999]; for (int i = 0; i < n; ++i) b[i] = s[i]; use(b); }
    void whole(void) { char b[64]; read(0, b, sizeof b); use(b); }
    extern char declared[];
    void global(char* s) { strcpy(declared, s); }
    void elsewhere(char* to, char* s, long n) { memcpy(to, s, n); snprintf(to, n, "%s", s); })");
  CHECK(culprits(safe, "fortify").empty());
  CHECK(finding(safe, "fortify").total_sites == finding(safe, "fortify").protected_sites);
}

TEST_CASE("only glibc's own checked functions count, and level 1 has a verdict of its own") {
  CHECK(summary(compile("gcc -O2", "int __range_chk(int); int f(int x) { return __range_chk(x); }"),
                "fortify") == "no-sites 0/0");
  const auto first = AuditFolder().build("gcc -O2 -D_FORTIFY_SOURCE=1 probe.c");
  CHECK(summary(first, "fortify-1") == "full 1/1");
  CHECK(summary(first, "fortify") == "partial 1/2");
}

TEST_CASE("a stripped static program's libc is not its own, whichever linker made it") {
  const std::string command = GENERATE(
      "gcc -fuse-ld=bfd", "gcc -fuse-ld=gold", "gcc -fuse-ld=lld", "gcc -fuse-ld=mold",
      "clang-19 -fuse-ld=lld-19", "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -fuse-ld=gold",
      "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld-19");
  INFO(command);
  const AuditFolder box;
  const auto dynamic = box.build(command + " -O2 -mharden-sls=all probe.c");
  const auto file = box.build(command + " -O2 -mharden-sls=all -static -s probe.c");
  CHECK(culprits(file, "sls").empty());
  CHECK(summary(file, "sls") == summary(dynamic, "sls"));
  CHECK(summary(file, "stack-protector") == "absent 0/4");
}

} // namespace flagcost::test
