// Builds that succeed although a mitigation is wholly or partly missing.
#include "audit/audit_folder.hpp"
#include "base/support/environment.hpp"

namespace flagcost::test {
namespace {

using Catch::Contains;

const std::string fence_loads = " -Wa,-mlfence-after-load=yes";
const std::string fence_branches = " -Wa,-mlfence-before-indirect-branch=all";
const std::string other_file = "int other(int (*f)(void), int* p) { return f() + *p; }";

} // namespace

TEST_CASE("gcc's link-time optimisation drops an assembler flag that one object lacks") {
  const AuditFolder box;
  box.write("other.c", other_file);
  box.run("gcc -O2 -flto -c probe.c" + fence_loads + " && gcc -O2 -flto -c other.c");
  CHECK(verdict(box.build("gcc -O2 -flto probe.o other.o"), "lfence-after-load") == "absent");
  CHECK(verdict(box.build("gcc -O2 -flto probe.o other.o" + fence_loads), "lfence-after-load") ==
        "full");
}

TEST_CASE("gcc's link-time optimisation drops -fcf-protection if the first object lacks it") {
  const AuditFolder box;
  box.write("other.c", other_file);
  box.run("gcc -O2 -flto -c probe.c -fcf-protection && gcc -O2 -flto -c other.c");
  CHECK(verdict(box.build("gcc -O2 -flto other.o probe.o"), "ibt") == "absent");
}

TEST_CASE("clang's link-time optimisation ignores assembler flags and a late -mretpoline") {
  const AuditFolder box;
  const std::string clang = "clang-19 -O2 -flto -fuse-ld=lld-19 ";
  CHECK(verdict(box.build(clang + "-fno-integrated-as probe.c" + fence_loads),
                "lfence-after-load") == "absent");
  box.run(clang + "-c probe.c");
  CHECK(verdict(box.build(clang + "probe.o -mretpoline"), "retpoline") == "absent");
}

TEST_CASE("a flag given to the wrong step has no effect") {
  const AuditFolder box;
  box.run("clang-19 -O2 -c probe.c -Wl,-z,now");
  CHECK(verdict(box.build("gcc probe.o" + fence_loads), "lfence-after-load") == "absent");
  CHECK(verdict(box.audit("out"), "bind-now") == "absent");
  CHECK(verdict(box.build("clang-19 probe.o -fsanitize=safe-stack"), "safe-stack") == "absent");
}

namespace {

void check_target_clones(const std::string& clang) {
  const AuditFolder box;
  box.write("clones.c", R"(
    __attribute__((target_clones("avx2", "default"))) int cloned(int (*f)(void)) { return f() + 1; }
    int caller(int (*f)(void)) { return cloned(f); })");
  CHECK(verdict(box.build(clang + " -O2 -mretpoline probe.c clones.c"), "retpoline") == "partial");
  CHECK_THAT(culprits(box.audit("out"), "retpoline"), Contains("cloned"));
  CHECK(verdict(box.build("gcc -O2 -mindirect-branch=thunk probe.c clones.c"), "retpoline") ==
        "full");
}

} // namespace

TEST_CASE("clang 14 leaves the dispatch of target_clones without a retpoline") {
  if (find_programs("clang-14").empty()) {
    skip("clang-14 is not installed");
    return;
  }
  check_target_clones("clang-14");
}

TEST_CASE("clang 19 leaves the dispatch of target_clones without a retpoline") {
  check_target_clones("clang-19");
}

TEST_CASE("gas does not fence a call through memory") {
  const AuditFolder box;
  const std::string loads = GENERATE(std::string(), fence_loads);
  const auto file = box.build("gcc -O2 -g probe.c" + fence_branches + loads);
  CHECK(summary(file, "lfence-before-branch") == "partial 3/4");
  const Site site = finding(file, "lfence-before-branch").unprotected.at(0);
  CHECK(site.function == "through_memory");
  CHECK(site.file == "probe.c");
  CHECK_THAT(lines(read_file(box / "probe.c")).at(site.line - 1), Contains("table->second"));
  CHECK_THAT(site.reason, Contains("-mindirect-branch-register"));
}

TEST_CASE("clang through gas keeps its calls through memory, and =memory only warns") {
  const AuditFolder box;
  const auto file =
      box.build("clang-19 -O2 probe.c -fno-integrated-as" + fence_branches + fence_loads);
  CHECK(verdict(file, "lfence-after-load") == "full");
  CHECK(verdict(file, "lfence-before-branch") == "partial");
  CHECK(verdict(box.build("gcc -O2 probe.c -Wa,-mlfence-before-indirect-branch=memory"),
                "lfence-before-branch") == "absent");
}

TEST_CASE("compiler flags do not reach assembly") {
  const AuditFolder box;
  box.write("inline.c", R"(
    void in_line(void (*f)(void)) { __asm__ volatile("call *%0" : : "r"(f) : "memory"); })");
  box.write("by_hand.asm",
            "global by_hand\nsection .text\nby_hand: mov rax, [rdi]\ncall rax\nret\n");
  box.run("nasm -f elf64 by_hand.asm");
  const auto file =
      box.build("gcc -O2 -mindirect-branch=thunk probe.c inline.c by_hand.o" + fence_loads);
  CHECK(verdict(file, "retpoline") == "partial");
  CHECK(culprits(file, "retpoline") == "by_hand in_line");
  CHECK(culprits(file, "lfence-after-load") == "by_hand");
  // Whether an object without a note makes the stack executable depends on how ld was configured.
  const bool executable =
      contains(must_run(".", "readelf -lW " + file.path + " | grep GNU_STACK"), "RWE");
  CHECK(verdict(file, "nx-stack") == (executable ? "absent" : "full"));
  CHECK(verdict(box.audit("by_hand.o"), "nx-stack") == "absent");
  box.run("strip out");
  CHECK(summary(box.audit("out"), "retpoline") == summary(file, "retpoline"));
}

TEST_CASE("the PLT needs its own protection, which GNU ld does not give") {
  const AuditFolder box;
  const std::string gcc = "gcc -O2 -mindirect-branch=thunk probe.c ";
  const auto file = box.build(gcc + "-Wl,-z,retpolineplt");
  CHECK(verdict(file, "retpoline") == "full");
  CHECK(verdict(file, "retpoline-plt") == "absent");
  CHECK(culprits(file, "retpoline-plt") == "printf@plt strcpy@plt");
  CHECK(verdict(box.audit("out", audit::Scope::all), "retpoline") == "partial");
  CHECK(verdict(box.build(gcc + "-fno-plt"), "retpoline-plt") == "no-sites");
  box.build(gcc + "-fuse-ld=lld -Wl,-z,retpolineplt");
  for (const auto& site : finding(box.audit("out", audit::Scope::all), "retpoline").unprotected) {
    CHECK(site.owner == Owner::startup);
  }
}

TEST_CASE("the call for thread-local storage gets no retpoline") {
  const AuditFolder box;
  box.write("tls.c", "__thread int counter; int count(void) { return ++counter; }");
  const std::string compiler = GENERATE("gcc -mindirect-branch=thunk", "clang-19 -mretpoline");
  const auto file = box.build(compiler + " -O2 -shared -fPIC -fno-plt tls.c");
  CHECK(summary(file, "retpoline") == "absent 0/1");
  CHECK_THAT(reason(file, "retpoline"), Contains("thread-local"));
}

TEST_CASE("a thunk behind the PLT protects nothing") {
  const AuditFolder box;
  const std::string thunks = GENERATE("-DEXPORTED thunks.S", "");
  const auto file =
      box.build("gcc -O2 -shared -fPIC -mindirect-branch=thunk-extern probe.c " + thunks);
  CHECK(verdict(file, "retpoline") == "absent");
  CHECK_THAT(reason(file, "retpoline"), Contains("hidden visibility"));
}

TEST_CASE("a thunk is judged by its body and not its name") {
  const AuditFolder box;
  const std::string gcc =
      "gcc -O2 -mindirect-branch=thunk-extern -mfunction-return=thunk-extern probe.c ";
  const auto file = box.build(gcc + "-DBARE thunks.S");
  for (const char* name : {"retpoline", "lfence-thunk", "return-thunk"}) {
    CHECK(verdict(file, name) == "absent");
  }
  CHECK_THAT(reason(file, "retpoline"), Contains("bare"));
  CHECK(verdict(box.build(gcc + "-DLFENCE thunks.S"), "retpoline") == "absent");
  box.run("sed '/jmp 1b/d' thunks.S > leaky.S");
  CHECK(verdict(box.build(gcc + "leaky.S"), "retpoline") == "absent");
  box.run("sed '/mov %/a jmp __x86_return_thunk' thunks.S > nested.S");
  CHECK(summary(box.build(gcc + "nested.S"), "retpoline") == "full 3/3");
}

TEST_CASE("CET's marks and landing pads can each be there without the other") {
  const AuditFolder box;
  box.write("unmarked.s", ".section .note.GNU-stack,\"\",@progbits\n");
  const auto unmarked = box.build("gcc -O2 probe.c -fcf-protection unmarked.s");
  CHECK(verdict(unmarked, "ibt") == "full");
  CHECK(verdict(unmarked, "cet-note") == "absent");
  const auto forced = box.build("gcc -O2 probe.c -Wl,-z,ibt,-z,shstk");
  CHECK(verdict(forced, "ibt") == "absent");
  CHECK(verdict(forced, "cet-note") == "partial");
  CHECK_THAT(reason(forced, "cet-note"), Contains("no endbr64"));
  const auto conflicting = box.build("clang-19 -O2 -c probe.c -mretpoline -fcf-protection");
  CHECK(verdict(conflicting, "cet-note") == "partial");
  CHECK_THAT(reason(conflicting, "cet-note"), Contains("change return addresses"));
}

TEST_CASE("fortification needs optimisation") {
  const std::string compiler = GENERATE("gcc", "clang-19");
  CHECK(verdict(AuditFolder().build(compiler + " -O0 -D_FORTIFY_SOURCE=2 probe.c"), "fortify") ==
        "absent");
}

TEST_CASE("a lower fortification level shows in the count and is not passed off as proven") {
  const AuditFolder box;
  box.write("heap.c", R"(
    #include <stdlib.h>
    #include <string.h>
    char* copy(const char* from, int n, int m) { return memcpy(malloc(n), from, m); })");
  const std::string gcc = "gcc -O2 probe.c heap.c ";
  const auto third = finding(box.build(gcc + "-D_FORTIFY_SOURCE=3"), "fortify");
  const auto second = finding(
      box.build(gcc + "-Wp,-D_FORTIFY_SOURCE=2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3"), "fortify");
  CHECK(second.protected_sites + 1 == third.protected_sites);
  CHECK_THAT(finding(box.audit("out"), "fortify-3").cause, Contains("-D_FORTIFY_SOURCE=2"));
}

TEST_CASE("a later flag undoes an earlier one") {
  const AuditFolder box;
  const auto file =
      box.build("gcc -O2 probe.c -mindirect-branch=thunk -mindirect-branch=keep "
                "-D_FORTIFY_SOURCE=2 -U_FORTIFY_SOURCE -Wl,-z,now,-z,lazy,-z,norelro" +
                fence_loads + ",-mlfence-after-load=no");
  for (const char* name : {"retpoline", "fortify", "bind-now", "relro", "lfence-after-load"}) {
    CHECK(verdict(file, name) == "absent");
  }
  CHECK(verdict(box.build("clang-19 -O2 probe.c -mretpoline -mno-retpoline"), "retpoline") ==
        "absent");
  box.write("numbers.c",
            "void use(int*); int numbers(void) { int all[9]; use(all); return all[1]; }");
  const auto weakened =
      box.build("gcc -O2 probe.c numbers.c -fstack-protector-all -fstack-protector");
  CHECK(verdict(weakened, "stack-protector") == "partial");
  CHECK(culprits(weakened, "stack-protector") == "main numbers");
}

TEST_CASE("clang 14 ignores -mharden-sls, and lld's padding does not make up for it") {
  if (find_programs("clang-14").empty()) {
    skip("clang-14 is not installed");
    return;
  }
  const auto file =
      AuditFolder().build("clang-14 -O2 probe.c -mharden-sls=all -ffunction-sections -fuse-ld=lld");
  CHECK(verdict(file, "sls") == "absent");
}

TEST_CASE("CFI skips virtual calls under default visibility") {
  const auto file = AuditFolder().build(
      "clang++-19 -O2 shapes.cc -flto -fvisibility=default -fsanitize=cfi -fuse-ld=lld-19");
  CHECK(verdict(file, "cfi") == "absent");
  CHECK_THAT(culprits(file, "cfi"), Contains("area_of(std::vector<Shape*"));
}

TEST_CASE("attributes exempt single functions") {
  const AuditFolder box;
  box.write("exempt.c", R"(
    __attribute__((indirect_branch("keep"), function_return("keep"), no_stack_protector))
    int exempt(void (*fill)(char*)) { char buffer[32]; fill(buffer); return buffer[0]; })");
  const auto file = box.build("gcc -O2 probe.c exempt.c -mindirect-branch=thunk "
                              "-mfunction-return=thunk -fstack-protector-strong");
  for (const char* name : {"retpoline", "return-thunk", "stack-protector"}) {
    CHECK(verdict(file, name) == "partial");
    CHECK(culprits(file, name) == "exempt");
  }
}

TEST_CASE("one object built without the flags makes the verdict partial") {
  const PromisingBuild build = GENERATE(
      PromisingBuild{
          "gcc -fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2 "
          "-fcf-protection -fno-omit-frame-pointer -mharden-sls=all -fzero-call-used-regs=used-gpr",
          "stack-protector stack-clash fortify ibt frame-pointer sls zero-regs"},
      PromisingBuild{"clang-19 -mspeculative-load-hardening -fsanitize=safe-stack",
                     "slh safe-stack"},
      PromisingBuild{"clang-19 -mlvi-hardening", "lvi-hardening lvi-cfi"},
      PromisingBuild{"clang-19 -mseses", "seses"},
      PromisingBuild{"clang-19 -flto -fvisibility=hidden -fsanitize=cfi -fuse-ld=lld-19", "cfi"});
  const AuditFolder box;
  box.write("plain.c", R"(
    #include <stdio.h>
    static int plain(void (*fill)(char*)) { char text[9000]; fill(text); return printf("%d", *text) > 0 ? *text : 2; }
    void* table[] = {plain};)");
  box.run("gcc -O2 -c plain.c");
  const auto file = box.build(build.command + " -O2 probe.c plain.o");
  for (const std::string& name : split(build.promises, ' ')) {
    INFO(name);
    CHECK(verdict(file, name) == "partial");
    CHECK(culprits(file, name) == "plain");
  }
}

} // namespace flagcost::test
