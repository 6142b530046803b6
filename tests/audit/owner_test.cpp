#include "audit/audit_folder.hpp"
#include "audit/inventory/inventory.hpp"

namespace flagcost::test {

TEST_CASE("a main that lies just before the start-up code is the program's") {
  const AuditFolder box;
  box.write("tiny.c", R"(
    #include <stdio.h>
    static int f(int x) { return x * 3 + 1; }
    int (*volatile g)(int) = f;
    int main() { unsigned s = 0; for (int i = 0; i < 5000000; i++) s += g(i); printf("%u\n", s); })");
  const std::string flags = GENERATE("", "-s", "-no-pie");
  CHECK(summary(box.build("gcc -O2 tiny.c " + flags), "retpoline") == "absent 0/1");
}

TEST_CASE("code that is linked after a static libc is the program's") {
  const AuditFolder box;
  box.write("late.c", "int (*volatile f)(void); int work(void) { return f() + 1; }");
  box.write("first.c", "int work(void), (*volatile g)(void); int main() { return work() + g(); }");
  box.run("clang-19 -O2 -mretpoline -c first.c && clang-19 -O2 -flto -c late.c -o bitcode.o && "
          "gcc -O2 -c late.c && ar rc late.a late.o");
  const std::string flags = GENERATE(" -static", " -static -s");
  INFO(flags);
  const std::string lto = "clang-19 -O2 -flto -fuse-ld=lld" + flags;
  CHECK(summary(box.build(lto + " first.o bitcode.o"), "retpoline") == "partial 1/2");
  CHECK(summary(box.build(lto + " -mretpoline first.c late.c"), "retpoline") == "full 2/2");
  CHECK(summary(box.build("gcc first.o -lc late.a" + flags), "retpoline") == "partial 1/2");
  CHECK(summary(box.build("gcc -O2 first.c late.c -fno-asynchronous-unwind-tables "
                          "-ffunction-sections -Wl,--sort-section=name" +
                          flags),
                "retpoline") == "absent 0/2");
}

TEST_CASE("a destructor that is linked after a static libc is the program's, unlike libgcc's") {
  const AuditFolder box;
  box.write("first.c", "#include <stdio.h>\nint main() { return puts(\"\"); }");
  box.write("late.c", R"(#include <stdio.h>
    int (*volatile f)(void), result;
    __attribute__((destructor)) static void end(void) { result = f() + fflush(stdout); })");
  CHECK(culprits(box.build("gcc -O2 first.c -lc late.c -static"), "retpoline") == "end");
  // Without names, its neighbours from libgcc may count with it.
  CHECK(verdict(box.build("gcc -O2 first.c -lc late.c -static -s"), "retpoline") == "absent");
  CHECK(verdict(box.build("gcc -O2 first.c -static -s"), "retpoline") == "no-sites");
}

TEST_CASE("functions with names like the runtime's are the program's") {
  const AuditFolder box;
  box.write("main.cc", "int* volatile p; int main() { try { p = new int; } catch (...) {} }");
  box.write("new.cc", R"(
    void* (*volatile get)(unsigned long);
    void* operator new(unsigned long n) { void* p = get(n); if (!p) throw 1; return p; })");
  for (const std::string flag : {"-static", "-static-libstdc++"}) {
    CHECK(summary(box.build("g++ -O2 main.cc new.cc " + flag), "retpoline") == "absent 0/1");
  }
  box.write("main.c", "int NAME(void); int main() { return NAME(); }");
  box.write("last.c", "int (*volatile f)(void); int NAME(void) { return f() + 1; }");
  for (const std::string name : {"__work", "__wrap_puts"}) {
    CHECK(culprits(box.build("gcc -O2 -static main.c last.c -DNAME=" + name), "retpoline") == name);
  }
}

TEST_CASE("a static libstdc++ and the runtime's cold parts are not the program's") {
  const AuditFolder box;
  box.write("sort.cc", R"(
    #include <algorithm>
    #include <vector>
    int (*volatile less)(int, int);
    int main(int n, char**) { std::vector<int> v(n); std::sort(v.begin(), v.end(), less); return v.at(3); })");
  box.run("g++ -O2 -mindirect-branch=thunk -c sort.cc");
  const std::string flags =
      GENERATE("-static-libstdc++", "-static", "-static -fuse-ld=lld", "-static -fuse-ld=gold");
  INFO(flags);
  const auto file = box.build("g++ sort.o " + flags);
  CHECK(culprits(file, "retpoline").empty());
  CHECK(summary(file, "retpoline") == summary(box.audit("sort.o"), "retpoline"));
}

TEST_CASE("a folder includes bitcode, thin archives and what its links lead to") {
  const AuditFolder box;
  box.run("mkdir d && gcc -c probe.c && cp probe.o d/a.o && clang-19 -flto -c probe.c -o d/b.o && "
          "ar rcT d/c.a probe.o && ln -s ../probe.o d/d && ln -s ../probe.o d/e && "
          "ln -s a.o d/f && ln -s missing d/g && ln -s . d/h");
  CHECK(names_of(inventory::Inventory({box / "d"}).members) == Strings{"a.o", "b.o", "c.a", "d"});
  CHECK_THROWS(box.audit("d/b.o"));
  CHECK_THROWS(box.audit("d/c.a"));
}

} // namespace flagcost::test
