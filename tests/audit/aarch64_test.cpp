#include "audit/audit_folder.hpp"

namespace flagcost::test {
namespace {

const std::string gcc = "aarch64-linux-gnu-gcc ";
const std::string clang = "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld-19 ";
const std::string standard = " -mbranch-protection=standard";

audit::FileAudit assemble(const std::string& instructions) {
  const AuditFolder box;
  box.write("f.s", ".arch armv8.5-a\n.globl f\n.type f,%function\nf:\n" + instructions +
                       "\n.size f,.-f\n");
  return box.build(gcc + "-c f.s");
}

} // namespace

TEST_CASE("correct builds for AArch64 are full and plain ones are not, in each kind of file") {
  const std::string compiler = GENERATE(gcc, clang);
  const std::string kind = GENERATE("-O0", "-O2 -s", "-Os -c", "-O2 -shared -fPIC -fno-plt",
                                    "-O2 -no-pie -fno-pie", "-O2 -static");
  INFO(compiler << kind);
  const AuditFolder box;
  const auto plain = box.build(compiler + kind + " probe.c");
  const auto hardened = box.build(
      compiler + kind +
      " probe.c -mharden-sls=all -fstack-protector-strong -fstack-clash-protection" + standard);
  CHECK(hardened.architecture == "aarch64");
  for (const char* name : {"pac-ret", "bti", "sls", "stack-protector", "stack-clash"}) {
    INFO(name << " is missing in: " << culprits(hardened, name));
    CHECK(verdict(hardened, name) == "full");
    CHECK(verdict(plain, name) == "absent");
  }
  CHECK(verdict(hardened, "frame-pointer") == "full");
  CHECK_FALSE(finding(hardened, "retpoline").is_for_architecture());
  CHECK(verdict(hardened, "retpoline") == "unverifiable");
}

TEST_CASE("the other neutral checks hold on AArch64") {
  const PromisingBuild build =
      GENERATE(PromisingBuild{gcc + "-fzero-call-used-regs=used-gpr -D_FORTIFY_SOURCE=2 -Wl,-z,now",
                              "zero-regs fortify bind-now"},
               PromisingBuild{clang + "-mspeculative-load-hardening", "slh"},
               PromisingBuild{clang + "-fsanitize=safe-stack -c", "safe-stack"},
               PromisingBuild{clang + "-flto -fvisibility=hidden -fsanitize=cfi", "cfi"});
  const AuditFolder box;
  const auto plain = box.build(clang + "-O2 probe.c");
  const auto file = box.build(build.command + " -O2 probe.c");
  for (const std::string& name : split(build.promises, ' ')) {
    INFO(name << " is missing in: " << culprits(file, name));
    CHECK(verdict(file, name) == "full");
    CHECK(verdict(plain, name) == "absent");
  }
}

TEST_CASE("stripped C++ for AArch64 is full, although libgcc's atomic operations are linked in") {
  const AuditFolder box;
  box.write("count.cc", "#include <atomic>\nstd::atomic<int> n; int next() { return ++n; }");
  const auto file =
      box.build("aarch64-linux-gnu-g++ -O2 -s shapes.cc count.cc -mharden-sls=all" + standard);
  for (const char* name : {"pac-ret", "bti", "sls"}) {
    INFO(name << " is missing in: " << culprits(file, name));
    CHECK(verdict(file, name) == "full");
  }
}

TEST_CASE("a return is protected if every path from the load of its address checks that") {
  const std::string enter = "paciasp; stp x29,x30,[sp,-16]!; bl g; ldp x29,x30,[sp],16;";
  const auto [instructions, expected] = GENERATE_COPY(table<std::string, std::string>({
      {"ret", "no-sites 0/0"},
      {enter + "autiasp; ret", "full 1/1"},
      {enter + "retab", "full 1/1"},
      {enter + "autibsp; b g", "full 1/1"},
      {enter + "b g", "absent 0/1"},
      {enter + "br x16", "absent 0/1"},
      {enter + "xpaclri; ret", "absent 0/1"},
      {enter + "cbz x0,1f; autiasp; 1: ret", "absent 0/1"},
      {enter + "autiasp; ldr x30,[x0]; ret", "absent 0/1"},
      {"ldr x1,[sp]; mov x30,x1; ret", "absent 0/1"},
      {"ldr x1,[sp]; ret x1", "absent 0/1"},
      {"ldr x17,[sp]; autia1716; mov x30,x17; ret", "full 1/1"},
      {"mov x15,x30; bl g; mov x30,x15; ret", "no-sites 0/0"},
      {"cbz x0,1f; str x30,[sp,-16]!; ldr x30,[x0]; bl abort; 1: ret", "no-sites 0/0"},
  }));
  INFO(instructions);
  CHECK(summary(assemble(instructions), "pac-ret") == expected);
}

TEST_CASE("a landing pad must accept its branch") {
  for (const std::string pad : {"bti c", "bti jc", "paciasp"}) {
    CHECK(summary(assemble(pad + "; ret"), "bti") == "full 1/1");
  }
  for (const std::string pad : {"bti", "bti j", "nop"}) {
    CHECK(summary(assemble(pad + "; ret"), "bti") == "absent 0/1");
  }
  CHECK(verdict(AuditFolder().build(gcc + "-O2 probe.c -mbranch-protection=pac-ret"), "bti") ==
        "absent");
}

TEST_CASE("the cases of a switch, labels and the return of setjmp each need a pad") {
  const std::string compiler = GENERATE(gcc, clang);
  const std::string level = GENERATE("-O0", "-O2");
  INFO(compiler << level);
  const AuditFolder box;
  std::string cases;
  for (int number = 0; number < 20; ++number) {
    cases += fmt::format("case {0}: return g({0} * x) / {1};", number, number + 2);
  }
  box.write("jumps.c", R"(#include <setjmp.h>
    int g(int);
    int pick(int which, int x) { switch (which) {)" +
                           cases + R"(} return 0; }
    int label(int i) { static void* to[] = {&&a, &&b}; goto *to[i]; a: return g(1) + 1; b: return g(2) * 3; }
    int twice(jmp_buf b) { return setjmp(b) ? 1 : g(0) + 2; })");
  const std::string link = " -shared -fPIC -o out && sed -i '/hint.*36\\|bti\\sj/d' jumps.s && ";
  box.run(compiler + level + standard + " -fPIC -S jumps.c && " + compiler + "jumps.s" + link +
          compiler + "jumps.s -shared -o bare");
  CHECK(summary(box.audit("out"), "bti") == "full 26/26");
  const Finding bare = finding(box.audit("bare"), "bti");
  CHECK(bare.total_sites == 26);
  CHECK(bare.unprotected.size() == 23);
}

TEST_CASE("the mark for BTI and the pads can each be there without the other") {
  const AuditFolder box;
  box.write("by_hand.s",
            ".globl by_hand\n.type by_hand,%function\nby_hand: ret\n.size by_hand,4\n");
  const std::string library = gcc + "-O2 -shared -fPIC -nostartfiles probe.c" + standard;
  CHECK(verdict(box.build(library), "bti-note") == "full");
  const auto unmarked = box.build(library + " by_hand.s");
  CHECK_THAT(reason(unmarked, "bti-note"), Catch::Contains("not marked"));
  CHECK_THAT(finding(unmarked, "bti").note, Catch::Contains("leaves it off"));
  const auto forced = box.build(library + " by_hand.s -Wl,-z,force-bti");
  CHECK_THAT(reason(forced, "bti-note"), Catch::Contains("SIGILL"));
  CHECK(culprits(forced, "bti") == "by_hand");
}

TEST_CASE("a literal amid the code is no instruction, with or without mapping symbols") {
  const AuditFolder box;
  box.write("f.s", ".globl f\n.type f,%function\nf: ldr x0,1f; ret; dsb sy; isb\n1: .word "
                   "0xd65f03c0, 0x02000000\n.size f,.-f\n");
  for (const char* flags : {"", " -s"}) {
    CHECK(summary(box.build(fmt::format("{}-shared -nostdlib f.s{}", gcc, flags)), "sls") ==
          "full 1/1");
  }
}

TEST_CASE("the counts for AArch64 equal those from objdump's text") {
  const AuditFolder box;
  box.run(gcc + "-O2 probe.c -static -mharden-sls=all -o static" + standard + " && " + clang +
          "-O2 -x c++ shapes.cc -shared -fPIC -mharden-sls=all -o shared" + standard);
  box.run("FLAGCOST='" + (build_root() / "bin/flagcost").string() + "' '" +
          (source_root() / "scripts/check").string() + "' audit-counts static shared");
}

} // namespace flagcost::test
