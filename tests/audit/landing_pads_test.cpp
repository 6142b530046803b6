// What can hide a missing landing pad: packed relocations and computed branches.
#include "audit/audit_folder.hpp"

namespace flagcost::test {
namespace {

struct PadTarget {
  std::string compiler;
  std::string flag;
  std::string mitigation;
};

const PadTarget with_ibt{"clang-19 -fuse-ld=lld-19 ", " -fcf-protection ", "ibt"};
const PadTarget with_bti{"clang-19 --target=aarch64-linux-gnu -fuse-ld=lld-19 ",
                         " -mbranch-protection=standard ", "bti"};

// Only a table leads to `one` and `two`, and only `pick` is compiled with pads.
void write_table_and_user(const AuditFolder& box, const PadTarget& target) {
  box.write("table.c", R"(static int one(int x) { return x + 1; }
    static int two(int x) { return x * 3; }
    int (*table[])(int) = {one, two};)");
  box.write("pick.c",
            "extern int (*table[])(int); int pick(int n) { return table[n & 1](n) + 1; }");
  box.run(target.compiler + "-O2 -fPIC -c table.c && " + target.compiler + target.flag +
          "-O2 -fPIC -c pick.c");
}

// Replaces the only occurrence of these bytes in the file `out`.
void patch_output(const AuditFolder& box, const std::string& bytes, const std::string& others) {
  const std::string content = read_file(box / "out");
  REQUIRE(content.find(bytes) != std::string::npos);
  REQUIRE(content.find(bytes) == content.rfind(bytes));
  box.write("out", replace_all(content, bytes, others));
}

std::string pads_of(const PadTarget& target, const std::string& kind, const std::string& code,
                    const std::string& data) {
  const AuditFolder box;
  box.write("f.s", ".globl f\n.type f,%function\nf:\n" + code + "\n.size f,.-f\n" + data + "\n");
  return verdict(box.build(target.compiler + kind + " f.s"), target.mitigation);
}

} // namespace

TEST_CASE("pointers are found in each form of relocations") {
  const PadTarget target = GENERATE(with_ibt, with_bti);
  const std::string packing =
      GENERATE("-z,rela", "-z,rel", "--pack-dyn-relocs=android", "--pack-dyn-relocs=android,-z,rel",
               "--pack-dyn-relocs=relr", "--pack-dyn-relocs=android+relr,--use-android-relr-tags");
  INFO(target.mitigation << ' ' << packing);
  const AuditFolder box;
  write_table_and_user(box, target);
  const auto file = box.build(target.compiler + "-shared -nostdlib table.o pick.o -Wl," + packing);
  CHECK(culprits(file, target.mitigation) == "one two");
}

TEST_CASE("an object's compact relocations are read") {
  const AuditFolder box;
  write_table_and_user(box, with_ibt);
  const auto file = box.build("clang-19 -O2 -c table.c -Wa,--crel,--allow-experimental-crel");
  CHECK(culprits(file, "ibt") == "one two");
}

TEST_CASE("relocations that cannot be read let no check of the code pass") {
  using namespace std::string_literals;
  const AuditFolder box;
  write_table_and_user(box, with_bti);
  const std::string link =
      with_bti.compiler + "-shared -nostdlib table.o pick.o -Wl,-z,force-bti,--pack-dyn-relocs=";
  const auto note_on_bti = [&] {
    CHECK(verdict(box.audit("out"), "bti") == "unverifiable");
    CHECK(verdict(box.audit("out"), "bti-note") == "unverifiable");
    return finding(box.audit("out"), "bti").note;
  };
  box.build(link + "android");
  SECTION("a table of an unknown type") {
    patch_output(box, "\x02\0\0\x60\x02\0\0\0"s, "\x55\0\0\x60\x02\0\0\0"s);
    CHECK_THAT(note_on_bti(), Catch::Contains("relocations"));
  }
  SECTION("a table that only the dynamic section knows of") {
    patch_output(box, "\x02\0\0\x60\x02\0\0\0"s, "\x01\0\0\0\x02\0\0\0"s);
    patch_output(box, ".rela.dyn", ".whatever");
    CHECK_THAT(note_on_bti(), Catch::Contains("the relocations at 0x"));
  }
  SECTION("entries of an unknown type") {
    box.build(link + "none");
    box.write("out", replace_all(read_file(box / "out"), "\x03\x04\0\0\0\0\0\0"s,
                                 "\x77\x04\0\0\0\0\0\0"s));
    CHECK_THAT(note_on_bti(), Catch::Contains("of type 1143"));
  }
  SECTION("a table that claims more entries than memory holds") {
    std::string content = read_file(box / "out");
    box.write("out", content.replace(content.find("APS2") + 4, 7, "\xff\xff\xff\xff\xff\xff\x01"));
    CHECK_THROWS_WITH(box.audit("out"), Catch::Contains("more relocations than"));
  }
  SECTION("no section headers") {
    box.run("llvm-objcopy-19 --strip-sections out");
    CHECK_THROWS_WITH(box.audit("out"), Catch::Contains("no section headers"));
  }
}

TEST_CASE("a computed branch on AArch64 passes only if all its targets are known to have pads") {
  const std::string through_table =
      "adrp x1,t; add x1,x1,:lo12:t; ldrb w1,[x1,x0]; adr x9,1f; add x9,x9,w1,uxtb #2; br x9;";
  const std::string distances = ".section .rodata; t: .byte 0, (2b-1b)/4, (3b-1b)/4";
  const std::string through_pointers = "adrp x1,t; add x1,x1,:lo12:t; ldr x9,[x1,x0,lsl 3]; br x9;";
  const auto [code, data, expected] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"adr x9,1f; add x9,x9,x0,lsl 3; br x9; 1: bti j; ret; nop; ret", "", "unverifiable"},
      {"adr x9,1f; sub x9,x9,x0; blr x9; ret; 1: ret", "", "unverifiable"},
      {"adr x9,1f; orr x9,x9,x0; mov x10,x9; br x10; 1: bti j; ret", "", "unverifiable"},
      {"adr x9,1f; add x9,x9,x0; str x9,[sp,-16]!; bl g; ldr x8,[sp]; br x8; 1: bti j; ret", "",
       "unverifiable"},
      {"ldr x9,[x1]; add x9,x9,x0; cbz x0,1f; nop; 1: br x9", "", "unverifiable"},
      {"adr x9,2f; ldrsw x1,[x9,x0,lsl 2]; add x9,x9,x1; br x9; 1: ret; 2: .word 1b-2b", "",
       "unverifiable"},
      {"adr x9,1f; br x9; 1: ret", "", "partial"},
      {"adr x0,1f; b g; 1: ret", "", "unverifiable"},
      {"adr x0,1f; b g; 1: bti j; ret", "", "full"},
      {"adr x0,.; b g", "", "full"},
      {"adr x9,1f; add x9,x9,x0; str x9,[x1]; ret; 1: bti j; ret; ret", "", "unverifiable"},
      {"adr x9,1f; add x9,x9,x0; ldr w0,[x9]; ret; 1: .word 1, 2", "", "full"},
      {"adr x9,1f; add x9,x9,8; br x9; 1: bti j; ret; ret", "", "partial"},
      {"adr x9,1f; blr x9; ret; 1: bti j; ret", "", "partial"},
      {"adr x9,1f; str x9,[x0]; ldr x9,[x1]; br x9; 1: ret", "", "partial"},
      {"adr x9,1f; adr x8,2f; csel x9,x9,x8,eq; br x9; 1: bti j; ret; 2: ret", "", "partial"},
      {"adr x9,1f; br x9; 1: bti j; ret", "", "full"},
      {"adr x16,1f; br x16; 1: bti c; ret", "", "full"},
      {"ldr x16,[x0,8]; br x16", "", "full"},
      {through_table + "1: bti j; 2: bti j; 3: bti j; ret", distances, "full"},
      {through_table + "1: bti j; 2: bti j; 3: ret", distances, "unverifiable"},
      {"cmp x0,2; b.hi 3f;" + through_table + "1: bti j; 2: bti j; 3: ret", distances, "partial"},
      {through_pointers + "1: bti j; 2: ret", ".data; t: .quad 1b, 2b", "partial"},
      {through_pointers + "1: bti j; 2: bti j; ret", ".data; t: .quad 1b, 2b", "full"},
  }));
  INFO(code);
  for (const char* kind : {"-c", "-shared -nostdlib"}) {
    CHECK(pads_of(with_bti, fmt::format("-march=armv8.5-a {}", kind), "bti c;" + code, data) ==
          expected);
  }
}

TEST_CASE("a computed branch on x86 passes only with notrack, or with pads at all its targets") {
  const std::string from_table = "lea t(%rip),%rdx; movslq (%rdx,%rdi,4),%rax; add %rdx,%rax;";
  const std::string distances = ".section .rodata; t: .long 1b-t, 2b-t";
  const std::string through_pointers = "lea t(%rip),%rax; jmp *(%rax,%rdi,8);";
  const auto [code, data, expected] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"lea 1f(%rip),%rax; lea (%rax,%rdi,8),%rax; jmp *%rax; 1: endbr64; ret; ret", "",
       "unverifiable"},
      {"lea 1f(%rip),%rax; add %rdi,%rax; call *%rax; ret; 1: ret", "", "unverifiable"},
      {"lea t(%rip),%rax; add (%rax,%rdi,8),%rax; jmp *%rax; 1: 2: ret", distances, "unverifiable"},
      {"lea 1f(%rip),%rax; add %rdi,%rax; notrack jmp *%rax; 1: ret", "", "full"},
      {"lea 1f(%rip),%rax; mov %rax,-8(%rsp); add %rdi,-8(%rsp); jmp *-8(%rsp); 1: endbr64; ret",
       "", "unverifiable"},
      {"lea 1f(%rip),%rax; jmp *%rax; 1: ret", "", "partial"},
      {"lea 1f(%rip),%rax; jmp *%rax; 1: endbr64; ret", "", "full"},
      {from_table + "jmp *%rax; 1: ret; 2: ret", distances, "partial"},
      {from_table + "jmp *%rax; 1: endbr64; 2: ret", distances, "unverifiable"},
      {from_table + "jmp *%rax; 1: endbr64; 2: endbr64; ret", distances, "full"},
      {from_table + "notrack jmp *%rax; 1: ret; 2: ret", distances, "full"},
      {through_pointers + "1: endbr64; 2: ret", ".data; t: .quad 1b, 2b", "partial"},
      {through_pointers + "1: endbr64; 2: endbr64; ret", ".data; t: .quad 1b, 2b", "full"},
      {"ret; 1: ret", ".data; .quad 1b", "unverifiable"},
      {"lea 1f(%rip),%rax; mov %rax,t(%rip); jmp *t(%rip); 1: ret", ".data; t: .quad 0", "partial"},
      {"lea 1f(%rip),%rsi; call *(%rdi); ret; 1: ret", "", "unverifiable"},
      {"lea 1f(%rip),%rax; add %rdi,%rax; mov %rax,t(%rip); jmp *t(%rip); 1: endbr64; ret; ret",
       ".data; t: .quad 0", "unverifiable"},
      {"lea 1f(%rip),%rax; add %rdi,%rax; ret; 1: endbr64; ret; ret", "", "unverifiable"},
      {"lea 0(%rip),%rsi; jmp *(%rdi)", "", "full"},
  }));
  INFO(code);
  for (const char* kind : {"-c", "-shared -nostdlib"}) {
    CHECK(pads_of(with_ibt, kind, "endbr64;" + code, data) == expected);
  }
}

TEST_CASE("the switches and computed gotos that compilers make are understood") {
  const auto [compiler, mitigation] = GENERATE(table<std::string, std::string>({
      {"gcc -fcf-protection", "ibt"},
      {with_ibt.compiler + with_ibt.flag, "ibt"},
      {"aarch64-linux-gnu-gcc" + with_bti.flag, "bti"},
      {with_bti.compiler + with_bti.flag, "bti"},
  }));
  const std::string kind = GENERATE("-O2 -c", "-Os -shared -fPIC", "-O2 -no-pie -fno-pie",
                                    "-O2 -no-pie -fno-pie -mcmodel=large", "-O0");
  INFO(compiler << ' ' << kind);
  std::string cases;
  for (int number = 0; number < 16; ++number) {
    cases += fmt::format("case {0}: x = g({0} * x) / {1}; break;", number, number + 2);
  }
  const AuditFolder box;
  box.write("a.c", R"(__attribute__((weak)) int g(int x) { return x; }
    int masked(int n, int x) { switch (n & 15) {)" +
                       cases + R"(} return x; }
    int untested(char* n, int x) { while (*n) switch (*n++) {)" +
                       cases +
                       R"( default: __builtin_unreachable(); } return x; }
    int labels(int i) { static void* to[] = {&&a, &&b}; goto *to[i]; a: return g(1) + 1; b: return g(2) * 3; }
    int main(void) { return 0; })");
  const auto file = box.build(compiler + " a.c " + kind);
  INFO(culprits(file, mitigation) << finding(file, mitigation).note);
  CHECK(verdict(file, mitigation) == "full");
  if (compiler.starts_with("gcc") && kind != "-O0" && !contains(kind, "large")) {
    const auto tracked = box.build(compiler + " -mcet-switch a.c " + kind);
    CHECK(verdict(tracked, "ibt") == "full");
    // The compiler merges a few of the 32 cases.
    CHECK(finding(tracked, "ibt").total_sites >= finding(file, "ibt").total_sites + 28);
  }
}

TEST_CASE("with fixed addresses, labels count also in a table of structs") {
  const PadTarget target = GENERATE(with_ibt, with_bti);
  const AuditFolder box;
  box.write("a.c",
            R"(int f(long n) { static struct { void* to; long k; } t[] = {{&&a, 1}, {&&b, 2}};
    goto *t[n].to; a: return 1; b: return 7; })");
  box.write("m.c", "int f(long); int main(int n) { return f(n) + 1; }");
  box.run(target.compiler + target.flag + "-c m.c");
  CHECK(verdict(box.build(target.compiler + "-O2 -fno-pie -no-pie a.c m.o"), target.mitigation) !=
        "full");
}

TEST_CASE("a function whose address the large code model takes needs a pad") {
  const auto [compiler, mitigation] = GENERATE(table<std::string, std::string>({
      {"gcc -fPIC -shared", "ibt"},
      {"gcc -fPIC -c", "ibt"},
      {"aarch64-linux-gnu-gcc -fno-pie -c", "bti"},
      {with_bti.compiler + "-fno-pie -c", "bti"},
  }));
  INFO(compiler);
  const AuditFolder box;
  box.write("a.c", "static int hidden(void) { return 1; } void* pick(void) { return hidden; }");
  CHECK(culprits(box.build(compiler + " -O2 -mcmodel=large a.c"), mitigation) == "hidden pick");
}

} // namespace flagcost::test
