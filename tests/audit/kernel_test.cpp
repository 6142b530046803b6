#include "audit/audit_folder.hpp"
#include "audit/inventory/inventory.hpp"

namespace flagcost::test {
namespace {

const std::string kernel_flags =
    "gcc -O2 -fno-pic -mcmodel=kernel -fno-asynchronous-unwind-tables -fstack-protector-strong "
    "-fcf-protection=branch -fno-jump-tables -mindirect-branch=thunk-extern "
    "-mfunction-return=thunk-extern "
    "-fpatchable-function-entry=16,16 -pg -mfentry -mrecord-mcount ";

// It has a paravirtual call, and lists its static function in a table for tracing.
constexpr std::string_view driver = R"(
  void (*hook)(char*), (*pv_ops[9])(void), fortify_panic(void);
  __attribute__((noinline)) static int inner(int n) { char b[32]; if (n > 32) fortify_panic(); hook(b); return b[n]; }
  int outer(int n) {
    __asm__ volatile("1: call *pv_ops+16(%rip); .pushsection .parainstructions,\"a\"; .quad 1b, 0; .popsection");
    return inner(n) + 1;
  }
  int (*entry)(int) = outer;
  __attribute__((section("_error_injection_whitelist"))) void* listed = inner;
)";

void check_hardened(const audit::FileAudit& file) {
  for (const char* name : {"retpoline", "return-thunk", "stack-protector", "ibt", "fortify"}) {
    INFO(name << " is missing in: " << culprits(file, name));
    CHECK(verdict(file, name) == "full");
  }
  CHECK_THAT(finding(file, "retpoline").note,
             Catch::Contains("1 indirect call that the kernel replaces"));
  CHECK_THAT(file.notes.at(0), Catch::Contains("At boot"));
  CHECK(verdict(file, "relro") == "unverifiable");
}

} // namespace

TEST_CASE("a kernel module is read by the kernel's conventions, compressed or not") {
  const AuditFolder box;
  box.write(
      "m.c",
      replace_all(driver, "static int inner", "__attribute__((nocf_check)) static int inner") +
          R"(__attribute__((section(".modinfo"))) const char license[] = "license=GPL";)");
  box.run(
      kernel_flags +
      "-w -c m.c -o m.ko && mkdir all && xz -c m.ko >all/m.ko.xz && gzip -c m.ko >all/m.ko.gz && "
      "gzip -c m.c >all/m.c.gz && head -c 200 all/m.ko.xz >cut.ko.xz");
  check_hardened(box.audit("m.ko"));
  const inventory::Inventory folder({box / "all"});
  REQUIRE(folder.members.size() == 2);
  for (const inventory::Member& module : folder.members) {
    check_hardened(audit::audit_file(module, {}));
  }
  CHECK_THROWS_WITH(box.audit("cut.ko.xz"), Catch::Contains("truncated or corrupt"));

  const auto plain = box.build("gcc -O2 -fno-pic -mcmodel=kernel -c m.c");
  for (const char* name : {"retpoline", "return-thunk", "stack-protector", "ibt"}) {
    CHECK(verdict(plain, name) == "absent");
  }
}

TEST_CASE("a stripped kernel is read by its exports, also inside its boot image") {
  const AuditFolder box;
  box.write("m.c", driver);
  box.write("core.S", R"(
    .macro export name, instructions:vararg
    .text; .globl \name; \name: \instructions; int3
    .section __ksymtab_strings,"a"; 1: .asciz "\name"
    .section __ksymtab,"a"; .long \name - ., 1b - ., 0
    .endm
    export __x86_return_thunk, ret
    export __fentry__, jmp __x86_return_thunk
    export __x86_indirect_thunk_rax, jmp *%rax
    export __stack_chk_fail, ud2
    export fortify_panic, ud2
    .section .init.text,"ax"; .globl _start; _start: call *%rax; ret)");
  box.run(kernel_flags + "-w -nostdlib -static -no-pie -s core.S m.c -o vmlinux && xz -k vmlinux");
  check_hardened(box.audit("vmlinux"));

  const std::string payload = read_file(box / "vmlinux.xz") + "size";
  std::string image(1024, '\0');
  image[0x1f1] = 1;
  image.replace(0x202, 4, "HdrS");
  image[0x24c] = static_cast<char>(payload.size() % 256);
  image[0x24d] = static_cast<char>(payload.size() / 256);
  box.write("vmlinuz", image + payload);
  check_hardened(box.audit("vmlinuz"));
  box.write("cut", image);
  CHECK_THROWS_WITH(box.audit("cut"), Catch::Contains("truncated"));
}

TEST_CASE("a table of patchable entries takes no function's address") {
  const AuditFolder box;
  box.write("l.c", "__attribute__((noinline)) static int in(int x) { return x * 3; } int out(int "
                   "x) { return in(x) + 1; }");
  const std::string kind = GENERATE("-shared", "-c");
  CHECK(summary(box.build("gcc -O2 -fcf-protection -fpatchable-function-entry=5 -fPIC l.c " + kind),
                "ibt") == "full 1/1");
}

} // namespace flagcost::test
