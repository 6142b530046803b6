#include "audit/audit_folder.hpp"

namespace flagcost::test {

TEST_CASE("every mitigation has a check, and options select among them") {
  const AuditFolder box;
  const auto file = box.build("gcc -O2 probe.c");
  Strings names;
  for (const auto& one : file.findings) {
    names.push_back(one.mitigation);
  }
  CHECK(names == audit::mitigation_names());
  CHECK(file.needed == Strings{"libc.so.6"});
  const auto few = audit::audit_file(box / "out", {.mitigations = {"sls"}, .max_sites = 2});
  REQUIRE(few.findings.size() == 1);
  CHECK(few.findings[0].unprotected.size() == 2);
  CHECK(summary(few, "sls") == summary(file, "sls"));
  const auto counts_only = audit::audit_file(box / "out", {.max_sites = 0});
  for (const std::string& name : names) {
    CHECK(summary(counts_only, name) == summary(file, name));
  }
  CHECK_THROWS_WITH(audit::audit_file(box / "out", {.mitigations = {"retpolin"}}),
                    Catch::Contains("did you mean 'retpoline'"));
}

TEST_CASE("an object, an archive and each kind of program have the same sites") {
  const AuditFolder box;
  box.run("gcc -O2 -fPIE -mindirect-branch=thunk -Wa,-mlfence-after-load=yes -c probe.c && "
          "ar rc probe.a probe.o && gcc probe.o -o dynamic && gcc -static probe.o -o static && "
          "gcc -static -s -fuse-ld=lld probe.o -o lld-static");
  const auto object = box.audit("probe.o");
  CHECK(summary(object, "retpoline") == "full 3/3");
  CHECK(verdict(object, "relro") == "unverifiable");
  for (const char* name : {"probe.a", "dynamic", "static", "lld-static"}) {
    const auto file = box.audit(name);
    for (const char* mitigation :
         {"retpoline", "lfence-after-load", "return-thunk", "stack-clash"}) {
      INFO(name << " " << mitigation);
      CHECK(summary(file, mitigation) == summary(object, mitigation));
    }
  }
  const auto whole = finding(box.audit("static", audit::Scope::all), "retpoline");
  CHECK(whole.verdict == AuditVerdict::partial);
  std::uint64_t sites = 3;
  for (const auto& [owner, part] : finding(box.audit("static"), "retpoline").outside) {
    sites += part.total_sites;
  }
  CHECK(sites == whole.total_sites);
  CHECK(sites > 100);
  CHECK(verdict(box.audit("static"), "stack-protector") == "absent");
  CHECK(verdict(box.audit("static"), "pie") == "absent");
  CHECK(verdict(box.audit("lld-static"), "fortify") == "unverifiable");
}

TEST_CASE("helpers that the toolchain links in are not the program's") {
  const AuditFolder box;
  box.write("helpers.c", R"(
    #include <math.h>
    #include <stdlib.h>
    __int128 divide(__int128 a, __int128 b) { atexit(abort); return a / b + __builtin_popcountl(a); }
    double wave(double x) { return __builtin_cpu_supports("avx2") ? sin(x) : x; })");
  const std::string command =
      GENERATE("gcc probe.c helpers.c -lm", "gcc probe.c helpers.c -static -lm",
               "g++ shapes.cc -static-libstdc++", "g++ shapes.cc -static");
  const auto file = box.build(command + " -O2 -Wa,-mlfence-before-ret=shl");
  INFO(command);
  CHECK(culprits(file, "lfence-before-ret").empty());
  CHECK(verdict(file, "lfence-before-ret") == "full");
  CHECK(file.bytes.runtime > 0);
}

TEST_CASE("a static library after libstdc++ is still the program's") {
  const AuditFolder box;
  box.write("late.c", "int late(int x) { return x + 1; }");
  box.run("gcc -O2 -c late.c");
  const auto file =
      box.build("gcc -O2 -Wa,-mlfence-before-ret=shl shapes.cc -l:libstdc++.a late.o");
  CHECK(culprits(file, "lfence-before-ret") == "late");
}

TEST_CASE("no linker's order of unwind records hides the program's code in the runtime") {
  const AuditFolder box;
  box.write("catcher.cc", R"(
    extern "C" int catcher(int (*f)()) { try { return f(); } catch (...) { return 0; } })");
  box.run("g++ -O2 -c catcher.cc");
  const std::string linker = GENERATE("bfd", "lld", "gold");
  const auto file = box.build(
      "gcc -O2 -static -Wa,-mlfence-before-ret=shl probe.c catcher.o -lstdc++ -fuse-ld=" + linker);
  INFO(linker);
  CHECK_THAT(culprits(file, "lfence-before-ret"), Catch::Contains("catcher"));
  // gold also moves the runtime's cold code ahead of the program, where it is taken for the
  // program's.
  CHECK(finding(file, "lfence-before-ret").unprotected.size() <= (linker == "gold" ? 5 : 2));
}

TEST_CASE("an external thunk is unverifiable until its body is in the file") {
  const AuditFolder box;
  box.run("gcc -O2 -g -mindirect-branch=thunk-extern -c probe.c thunks.S && ar rc all.a probe.o "
          "thunks.o");
  CHECK(summary(box.audit("probe.o"), "retpoline") == "unverifiable 0/3");
  const auto archive = box.audit("all.a");
  CHECK(summary(archive, "retpoline") == "full 3/3");
  const Site site = finding(archive, "stack-clash").unprotected.at(0);
  CHECK(site.function == "probe.o: large_frame");
  CHECK_THAT(lines(read_file(box / "probe.c")).at(site.line - 1), Catch::Contains("large_frame"));
}

TEST_CASE("source lines come from DWARF 4 and 5, compressed or not") {
  const std::string compiler = GENERATE("gcc -gdwarf-4", "gcc -g -gz", "clang-19 -g");
  const AuditFolder box;
  const auto file = box.build(compiler + " -O2 probe.c");
  const Site site = finding(file, "stack-clash").unprotected.at(0);
  CHECK(site.file == "probe.c");
  CHECK_THAT(lines(read_file(box / "probe.c")).at(site.line - 1), Catch::Contains("large_frame"));
}

TEST_CASE("padding between objects changes nothing but the padding") {
  const AuditFolder box;
  box.write("pad.s", ".text\n.fill 1001,1,0xcc\n.section .text.startup,\"ax\"\n.fill 77,1,0xcc\n"
                     ".section .note.GNU-stack,\"\",@progbits\n");
  const std::string compiler = GENERATE("gcc -O2", "clang-19 -O2 -mretpoline -mharden-sls=all");
  const auto plain = box.build(compiler + " probe.c");
  const auto padded = box.build(compiler + " pad.s probe.c pad.s");
  for (const std::string& name : audit::mitigation_names()) {
    INFO(name);
    CHECK(summary(padded, name) == summary(plain, name));
  }
  CHECK(padded.bytes.program == plain.bytes.program);
  CHECK(padded.bytes.padding > plain.bytes.padding + 2000);
}

TEST_CASE("bytes that cannot be decoded are counted and keep a verdict from being full") {
  const AuditFolder box;
  box.write(
      "data.s",
      ".text\n.globl f\nf: ret\nint3\n.size f,.-f\n.fill 14,1,0x90\ng: .globl g\n.byte 6,6,6\n");
  const auto file = box.build("gcc -c data.s");
  CHECK(file.code_bytes == 19);
  CHECK(file.bytes.program == 2);
  CHECK(file.bytes.padding == 14);
  CHECK(file.bytes.undecoded == 3);
  CHECK(summary(file, "sls") == "unverifiable 1/1");
  CHECK(verdict(file, "retpoline") == "unverifiable");
  CHECK_THAT(finding(file, "sls").note, Catch::Contains("first at 0x10 in g"));
}

TEST_CASE("a junk byte between functions is padding") {
  const AuditFolder box;
  const std::string junk = GENERATE("0", "6", "0x0f", "0x48", "0x8b");
  box.write("junk.s", ".text\n.globl f\nf: ret\nint3\n.size f,.-f\n.byte " + junk + "\n");
  const auto file = box.build("gcc -O2 -mharden-sls=all junk.s probe.c");
  CHECK(file.bytes.undecoded == 0);
  CHECK(verdict(file, "sls") == "full");
}

TEST_CASE("the loads that count are those that gas fences") {
  const AuditFolder box;
  box.write("loads.s", R"(
    pop %rax; popf; lodsb; xlat; rep movsb; cmpsb; xchg %rax,(%rdi); lock xadd %eax,(%rdi)
    lock cmpxchg16b (%rdi); fldt (%rdi); ldmxcsr (%rdi); mov %fs:8,%rax; btl $1,(%rdi)
    vpgatherdd %ymm2,(%rdi,%ymm1,4),%ymm0; movabs 0x1122334455667788,%al; vaddps (%rdi),%zmm0,%zmm0

    push (%rdi); leave; lock cmpxchg %eax,(%rdi); bt %eax,(%rdi); shld $1,%eax,(%rdi)
    ldtilecfg (%rdi); rstorssp (%rdi)

    mov %rax,(%rdi); stosb; lea (%rdi),%rax; nopl (%rax); prefetcht0 (%rdi); clflush (%rdi)
    stmxcsr (%rdi); fnstcw (%rdi); movnti %eax,(%rdi); vmaskmovps %ymm0,%ymm1,(%rdi); mfence
    movdiri %eax,(%rdi); sttilecfg (%rdi); wrssq %rax,(%rdi); wrussd %eax,(%rdi)
  )");
  const auto file = box.build("gcc -c loads.s -Wa,-mlfence-after-load=yes");
  CHECK(summary(file, "lfence-after-load") == "full 16/16");
  CHECK_THAT(finding(file, "lfence-after-load").note,
             Catch::Contains("7 loads that gas never fences"));
  box.write("strings.s", "rep cmpsb; repne scasb; pop %rax\n");
  const auto repeated = box.build("gcc -c strings.s -Wa,-mlfence-after-load=yes");
  CHECK(summary(repeated, "lfence-after-load") == "partial 1/3");
  CHECK_THAT(reason(repeated, "lfence-after-load"), Catch::Contains("rep cmps"));
}

TEST_CASE("the counts equal those from objdump's text") {
  const AuditFolder box;
  box.run(
      "gcc -O2 probe.c -static -Wa,-mlfence-after-load=yes,-mlfence-before-ret=shl -o fenced && "
      "gcc -O2 probe.c -mindirect-branch=thunk -mfunction-return=thunk -o thunks");
  box.run("FLAGCOST='" + (build_root() / "bin/flagcost").string() + "' '" +
          (source_root() / "scripts/check").string() + "' audit-counts fenced thunks");
}

TEST_CASE("files combine to the verdict of the program") {
  using enum AuditVerdict;
  const auto joint = [](AuditVerdict a, AuditVerdict b) {
    return audit::combine({Finding{{a}}, Finding{{b}}}).verdict;
  };
  CHECK(joint(full, no_sites) == full);
  CHECK(joint(full, absent) == partial);
  CHECK(joint(full, unverifiable) == unverifiable);
  CHECK(joint(absent, no_sites) == absent);
  CHECK(joint(absent, unverifiable) == absent);
  CHECK(joint(partial, unverifiable) == partial);
  CHECK(joint(no_sites, no_sites) == no_sites);
  CHECK(audit::combine({}).verdict == unverifiable);
  const auto sum =
      audit::combine({{{full, 3, 3}, "sls"}, {{absent, 0, 2}, "sls", "", {{"f"}, {"g"}}}});
  CHECK(summary({.findings = {sum}}, "sls") == "partial 3/5");
  CHECK(sum.unprotected.size() == 2);
}

} // namespace flagcost::test
