#include "audit/audit_folder.hpp"
#include "base/support/environment.hpp"

namespace flagcost::test {
namespace {

void check_stripped_agrees(const AuditFolder& box, const audit::FileAudit& file,
                           const Strings& names) {
  box.run("strip out -o stripped");
  const auto stripped = box.audit("stripped");
  CHECK(stripped.stripped);
  for (const std::string& name : names) {
    INFO(name);
    CHECK(summary(stripped, name) == summary(file, name));
  }
}

void check_builds(const std::vector<PromisingBuild>& builds) {
  const AuditFolder box;
  for (const PromisingBuild& build : builds) {
    INFO(build.command);
    const auto file = box.build(build.command);
    for (const std::string& name : split(build.promises, ' ')) {
      INFO(name << " is missing in: " << culprits(file, name));
      CHECK(verdict(file, name) == "full");
    }
    check_stripped_agrees(box, file, split(build.promises, ' '));
  }
}

const std::string distribution_flags =
    " -fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2 -fcf-protection "
    "-fno-omit-frame-pointer -Wl,-z,relro,-z,now,-z,ibt,-z,shstk";
const std::string distribution_promises =
    "stack-protector stack-clash fortify ibt cet-note frame-pointer relro bind-now nx-stack";

} // namespace

TEST_CASE("correct gcc builds are full, stripped or not") {
  const std::string gcc = "gcc -O2 probe.c ";
  const std::string branches = "-mindirect-branch-register -Wa,-mlfence-before-indirect-branch=all";
  const std::string lvi = "lfence-after-load lfence-before-branch lfence-before-ret";
  check_builds({
      {gcc + "-Wa,-mlfence-after-load=yes", "lfence-after-load"},
      {gcc + branches + ",-mlfence-before-ret=none", "lfence-before-branch"},
      {gcc + "-Wa,-mlfence-before-ret=or", "lfence-before-ret"},
      {gcc + branches + ",-mlfence-after-load=yes", lvi},
      {gcc + branches + ",-mlfence-after-load=yes,-mlfence-before-ret=not -no-pie -fno-pie", lvi},
      {gcc + "-flto -Wa,-mlfence-after-load=yes", "lfence-after-load"},
      {gcc + "-mindirect-branch=thunk -mfunction-return=thunk", "retpoline return-thunk"},
      {gcc + "-mindirect-branch=thunk -fno-asynchronous-unwind-tables", "retpoline"},
      {gcc + "-mindirect-branch=thunk-inline -mfunction-return=thunk-inline -mharden-sls=all",
       "retpoline return-thunk sls"},
      {gcc + "-mindirect-branch=thunk-extern -mfunction-return=thunk-extern thunks.S",
       "retpoline return-thunk"},
      {gcc + "-mindirect-branch=thunk-extern -DLFENCE thunks.S", "lfence-thunk"},
      {gcc + "-mindirect-branch=thunk -fuse-ld=lld -Wl,-z,retpolineplt", "retpoline retpoline-plt"},
      {gcc + "-mindirect-branch=thunk -shared -fPIC", "retpoline"},
      {gcc + "-mindirect-branch=thunk -mfunction-return=thunk -static", "retpoline return-thunk"},
      {gcc + "-Wa,-mlfence-after-load=yes -static-pie", "lfence-after-load pie"},
      {gcc + "-mharden-sls=all -fzero-call-used-regs=used-gpr -fuse-ld=lld", "sls zero-regs"},
      {gcc + "-mharden-sls=all -fuse-ld=gold", "sls"},
      {gcc + "-mharden-sls=all -Wl,-z,pack-relative-relocs", "sls"},
      {gcc + distribution_flags, distribution_promises + " pie"},
      {gcc + distribution_flags + " -no-pie -fno-pie -fno-plt", distribution_promises},
      {"gcc -O0 probe.c -fstack-protector-strong -fstack-clash-protection -mindirect-branch=thunk",
       "stack-protector stack-clash retpoline"},
      {"g++ -O2 shapes.cc -D_GLIBCXX_ASSERTIONS -fcf-protection -fno-omit-frame-pointer",
       "glibcxx-assertions ibt frame-pointer"},
  });
}

namespace {

void check_clang_builds(const std::string& version) {
  const std::string clang = "clang-" + version + " -O2 probe.c ";
  const std::string cfi = " -flto -fvisibility=hidden -fsanitize=cfi -fuse-ld=lld-" + version;
  check_builds({
      {clang + "-mretpoline", "retpoline"},
      {clang + "-mretpoline -fuse-ld=lld -Wl,-z,retpolineplt,-z,now", "retpoline retpoline-plt"},
      {clang + "-mretpoline-external-thunk -DLFENCE thunks.S", "lfence-thunk"},
      {clang + "-fno-integrated-as -Wa,-mlfence-after-load=yes,-mlfence-before-ret=shl",
       "lfence-after-load lfence-before-ret"},
      {clang + "-mlvi-cfi", "lvi-cfi lfence-before-ret lfence-before-branch"},
      {clang + "-mlvi-hardening", "lvi-hardening lvi-cfi"},
      {clang + "-mseses", "seses lvi-cfi"},
      {clang + "-mspeculative-load-hardening", "slh"},
      {clang + "-fsanitize=safe-stack", "safe-stack"},
      {clang + cfi, "cfi"},
      {clang + distribution_flags, distribution_promises},
      {"clang++-" + version + " -O2 shapes.cc -D_GLIBCXX_ASSERTIONS -fno-omit-frame-pointer" + cfi,
       "glibcxx-assertions frame-pointer cfi"},
  });
}

} // namespace

TEST_CASE("correct clang 14 builds are full, stripped or not") {
  if (find_programs("clang-14").empty()) {
    skip("clang-14 is not installed");
    return;
  }
  check_clang_builds("14");
}

TEST_CASE("correct clang 19 builds are full, stripped or not") {
  check_clang_builds("19");
  check_builds({
      {"clang-19 -O2 probe.c -mharden-sls=all -fzero-call-used-regs=used-gpr", "sls zero-regs"},
      {"clang-19 -O2 probe.c -mfunction-return=thunk-extern thunks.S", "return-thunk"},
  });
}

TEST_CASE("a plain build shows no mitigation, stripped or not") {
  const std::string command = GENERATE(
      "gcc -O2 probe.c", "gcc -O2 probe.c -no-pie -fno-pie", "gcc -O3 probe.c -shared -fPIC",
      "gcc -Os probe.c -fuse-ld=lld", "clang-19 -O2 probe.c", "g++ -O2 shapes.cc",
      "clang-19 -O2 probe.c -fuse-ld=lld -ffunction-sections", "clang++-19 -O2 shapes.cc",
      "gcc -O2 probe.c -DLFENCE thunks.S");
  INFO(command);
  const AuditFolder box;
  const auto file = box.build(command);
  for (const audit::Mitigation& mitigation : audit::mitigations()) {
    const std::string name(mitigation.name);
    INFO(name);
    // Toolchains give most properties of a whole file by default.
    if (mitigation.scan || contains(Strings{"bind-now", "cet-note", "zero-init"}, name)) {
      CHECK(verdict(file, name) != "full");
      CHECK(verdict(file, name) != "partial");
    }
  }
  for (const char* name : {"lfence-after-load", "lfence-before-ret", "retpoline", "sls", "ibt"}) {
    CHECK(verdict(file, name) == "absent");
  }
  check_stripped_agrees(box, file, audit::mitigation_names());
}

TEST_CASE("a parameter whose address is taken needs no canary") {
  const AuditFolder box;
  box.write("parameter.c", "void use(int*); int parameter(int x) { use(&x); return x; }");
  const std::string level = GENERATE("-O0", "-O2");
  CHECK(verdict(box.build("gcc -fstack-protector-strong probe.c parameter.c " + level),
                "stack-protector") == "full");
}

TEST_CASE("a program's own fences are not taken for a flag") {
  const AuditFolder box;
  box.write("timer.c", R"(
    void fence(void) { __builtin_ia32_lfence(); }
    long timed(volatile long* p) { long a = *p; __builtin_ia32_lfence(); return a + p[1]; })");
  const auto file = box.build("gcc -O2 probe.c timer.c");
  for (const char* name : {"lfence-after-load", "lfence-before-ret", "seses", "lvi-hardening"}) {
    CHECK(verdict(file, name) == "absent");
  }
  CHECK(finding(file, "lfence-after-load").incidental_sites == 1);
}

TEST_CASE("one mitigation is not taken for its neighbour") {
  const AuditFolder box;
  CHECK(verdict(box.build("clang-19 -O2 probe.c -mlvi-cfi"), "lvi-hardening") == "absent");
  CHECK(verdict(box.audit("out"), "lfence-after-load") == "absent");
  CHECK(verdict(box.audit("out"), "retpoline") == "absent");
  CHECK(verdict(box.build("gcc -O2 probe.c -mindirect-branch=thunk"), "lfence-thunk") == "absent");
  CHECK(verdict(box.audit("out"), "return-thunk") == "absent");
  CHECK(verdict(box.build("gcc -O2 probe.c -Wa,-mlfence-after-load=yes"), "seses") == "absent");
  CHECK(verdict(box.audit("out"), "lfence-before-ret") == "absent");
  box.build("gcc -O2 probe.c -Wa,-mlfence-before-indirect-branch=all");
  CHECK(verdict(box.audit("out"), "lfence-after-load") == "absent");
  box.build("gcc -O2 probe.c -Wa,-mlfence-before-ret=shl");
  CHECK(verdict(box.audit("out"), "lfence-after-load") == "absent");
  CHECK(verdict(box.audit("out"), "lfence-before-branch") == "absent");
  CHECK(verdict(box.build("gcc -O2 probe.c -ftrivial-auto-var-init=zero"), "zero-init") ==
        "unverifiable");
}

} // namespace flagcost::test
