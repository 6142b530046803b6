// The audit knows Go, Rust, assembly, musl and the toolchain's runtimes, and other architectures.
#include "audit/audit_folder.hpp"

namespace flagcost::test::languages {
namespace {

using Catch::Contains;

constexpr std::string_view buffer_in_c = R"(#include <stdio.h>
#include <string.h>
int in_c(const char* text) { char copy[64]; strcpy(copy, text); return puts(copy); }
)";

// No remedy may name a flag of the C compiler.
void check_remedies(const audit::FileAudit& file, Language language) {
  std::size_t checked = 0;
  for (const Finding& one : file.findings) {
    for (const Site& site :
         filtered(one.unprotected, [&](auto& any) { return any.language == language; })) {
      if (++checked; contains(site.reason, " -f") || contains(site.reason, " -m") ||
                     contains(site.reason, " -D")) {
        FAIL(one.mitigation << ": " << site.reason);
      }
    }
  }
  CHECK(checked > 0);
}

} // namespace

TEST_CASE("Go is known by its own table, with or without symbols") {
  const AuditFolder box;
  box.write("main.go", "package main\nvar call = func() { println(1) }\nfunc main() { call() }\n");
  box.run("export HOME=$PWD GOFLAGS= && go build -o named main.go && go build -ldflags='-s -w' -o "
          "bare main.go");
  for (const char* name : {"named", "bare"}) {
    const audit::FileAudit file = box.audit(name);
    CHECK(file.languages == Languages{Language::go});
    for (const char* mitigation :
         {"stack-protector", "fortify", "stack-clash", "ibt", "cet-note", "zero-init"}) {
      CHECK(verdict(file, mitigation) == "not-applicable");
    }
    CHECK(verdict(file, "frame-pointer") == "full");
    CHECK(finding(file, "frame-pointer").total_sites > file.functions / 2);
    CHECK_THAT(reason(file, "pie"), Contains("-buildmode=pie"));
    CHECK_THAT(reason(file, "retpoline"), Contains("-spectre=ret"));
    check_remedies(file, Language::go);
  }
  CHECK_THAT(box.flagcost("audit bare --require retpoline --all-sites").exits(1).out,
             Contains("main.main"));
  box.flagcost("audit bare --require stack-protector --require fortify-3").exits(0);
}

TEST_CASE("the C in a Go program is still judged") {
  const AuditFolder box;
  box.write(
      "main.go",
      fmt::format(
          "package main\n/*\n{}*/\nimport \"C\"\nfunc main() {{ C.in_c(C.CString(\"a\")) }}\n",
          buffer_in_c));
  box.run("export HOME=$PWD GOFLAGS= && go build -o named main.go && strip named -o bare");
  CHECK_THAT(culprits(box.audit("named"), "stack-protector"),
             Contains("in_c") && !Contains("runtime."));
  CHECK(verdict(box.audit("bare"), "stack-protector") == "absent");
}

TEST_CASE("Rust is told from the C beside it, and its standard library is the runtime") {
  const AuditFolder box;
  box.write("c.c", buffer_in_c);
  box.write("old.rs", R"(extern "C" { fn in_c(text: *const u8) -> i32; }
fn main() { let all: Vec<String> = std::env::args().collect(); println!("{} {}", all[0], unsafe { in_c(b"a\0".as_ptr()) }); }
)");
  box.write("new.rs", replace_all(read_file(box / "old.rs"), "println!(",
                                  R"(let mut map = std::collections::BTreeMap::new();
for one in &all { map.insert(one, 1); } println!("{:?}", map); println!()"));
  box.run("gcc -O2 -fPIC -fno-plt -c c.c -o bare.o && gcc -O2 -fPIC -fstack-protector-strong "
          "-D_FORTIFY_SOURCE=2 -c c.c -o hard.o && "
          "rustc -O old.rs -Clink-arg=bare.o -Clink-arg=-lc -o weak && for name in old new; do "
          "rustc -O --crate-name app $name.rs -Clink-arg=hard.o -Clink-arg=-lc -o $name; done && "
          "for name in weak old new; do strip -R .comment $name -o $name.stripped; done");
  box.write("c.toml", "[[require]]\nmitigations = 'stack-protector'\nlanguages = ['c', 'c++']\n");
  box.write("waived.toml", "[[require]]\nmitigations = 'stack-protector'\n[[waive]]\nlanguages = "
                           "'rust'\nreason = 'safe'\n");
  for (const std::string form : {"", ".stripped"}) {
    INFO(form);
    const audit::FileAudit file = box.audit("old" + form);
    CHECK(file.bytes.runtime > 10 * file.bytes.program);
    check_remedies(file, Language::rust);
    CHECK_THAT(box.flagcost("audit --require stack-protector old" + form).exits(1).out,
               Contains("-Zstack-protector"));
    for (const char* policy : {"debian", "c.toml", "waived.toml"}) {
      box.flagcost(fmt::format("audit old{0} new{0} --policy {1}", form, policy)).exits(0);
      CHECK_THAT(box.flagcost(fmt::format("audit weak{} --policy {}", form, policy)).exits(1).out,
                 Contains("-fstack-protector-strong"));
    }
    box.flagcost(fmt::format("diff old{0} new{0}", form)).exits(0);
    box.flagcost(fmt::format("diff old{0} weak{0} --policy debian", form)).exits(1);
  }
}

TEST_CASE("assembly needs no canary, and is told to add by hand what it does need") {
  const AuditFolder box;
  box.write("c.c", buffer_in_c);
  box.write(
      "a.S",
      ".globl by_hand\n.type by_hand, @function\nby_hand: .cfi_startproc\nsub $72, %rsp\n"
      ".cfi_adjust_cfa_offset 72\nmov %rsp, %rdi\ncall use@PLT\nadd $72, %rsp\nret\n.cfi_endproc\n"
      ".size by_hand, .-by_hand\n.section .note.GNU-stack, \"\", @progbits\n");
  const audit::FileAudit file =
      box.build("gcc -O2 -g -shared -fPIC -fcf-protection -fstack-protector-strong c.c a.S");
  CHECK(summary(file, "stack-protector") == "full 1/1");
  CHECK(culprits(file, "ibt") == "by_hand");
  CHECK_THAT(reason(file, "ibt"), Contains("put endbr64") && !Contains("-fcf"));
  CHECK(verdict(box.build("gcc -g -c a.S"), "stack-protector") == "not-applicable");

  const std::string stripped = "gcc -O2 -s -shared -fPIC -fstack-protector-strong c.c a.S";
  CHECK(summary(box.build(stripped), "stack-protector") == "partial 1/2");
  box.run("sed -i 's/^mov %rsp/and $-64, %rsp; &/' a.S");
  CHECK(summary(box.build(stripped), "stack-protector") == "full 1/1");
  // Both ways in which compilers realign are no sign of it.
  box.write("r.c",
            "void use(void*, void*);\nvoid fixed(void) { _Alignas(64) char a[64]; use(a, 0); }\n"
            "void varies(int n) { _Alignas(64) char a[64], b[n]; use(a, b); }\n");
  for (const std::string compiler : {"gcc -O2", "gcc -O0", "clang-19 -O2"}) {
    CHECK(summary(box.build(compiler + " -s -shared -fPIC r.c"), "stack-protector") ==
          "absent 0/2");
  }
}

TEST_CASE("indexing the bytes of a number needs no canary") {
  const std::string compiler =
      GENERATE("gcc -O1", "gcc -O2", "gcc -Os", "aarch64-linux-gnu-gcc -O2");
  const AuditFolder box;
  box.write("c.c", std::string(buffer_in_c) + R"(
int packed(const char* from, int count) { int all; for (int i = 0; i < 4; i++) ((char*)&all)[i] = i < count ? from[i] : 48; return all; }
int summed(double* from, int count) { double one = *from; int sum = 0; for (int i = 0; i < count; i++) sum += ((char*)&one)[i]; return sum; }
int walked(long one, int count) { int sum = 0; for (char* p = (char*)&one; count--; p++) sum = 31 * sum + *p; return sum; }
int printed(long one, char* to, long room) {
  int done = 0;
  for (int i = 0; i < 4; i++) {
    const int size = snprintf(to + done, room - done, "%x%s", ((unsigned short*)&one)[i], i == 3 ? "" : ":");
    if (size < 0) return size;
    done += size;
  }
  return done;
}
)");
  box.write("a.c", "int array(const char* from, int n) { char all[64]; for (int i = 0; i < n; i++) "
                   "all[i] = from[i] ^ i; return all[n / 2]; }");
  INFO(compiler);
  CHECK(verdict(box.build(compiler + " -shared -fPIC -fstack-protector-strong c.c"),
                "stack-protector") == "full");
  CHECK(verdict(box.build(compiler + " -shared -fPIC a.c"), "stack-protector") == "absent");
  box.run(compiler + " -fPIC -fno-asynchronous-unwind-tables -fno-unwind-tables -c a.c");
  CHECK(culprits(box.build(compiler + " -w -fstack-protector-strong probe.c a.o"),
                 "stack-protector") == "array");
}

TEST_CASE("a table amid the code is no function, and voids no verdict on compiled code") {
  const AuditFolder box;
  std::string table;
  for (unsigned index = 0; index < 256; ++index) {
    table += fmt::format(".byte {}\n", (index * 167 + 99) % 256);
  }
  box.write("c.c", buffer_in_c);
  box.write("t.s", ".globl look\n.type look, @function\nlook: .cfi_startproc\nendbr64\nlea "
                   "table(%rip), %rax\nret\n"
                   ".cfi_endproc\n.p2align 6\n.type table, @object\ntable:\n" +
                       table + ".size table, .-table\n.section .note.GNU-stack, \"\", @progbits\n");
  const std::string command =
      "gcc -O2 -shared -fPIC -fcf-protection -fstack-protector-strong c.c t.s";
  CHECK(summary(box.build(command), "ibt") == "full 2/2");
  const audit::FileAudit stripped = box.build(command + " -s");
  CHECK(summary(stripped, "stack-protector") == "full 1/1");
  CHECK(summary(stripped, "ibt") == "unverifiable 2/2");
  box.flagcost("audit out --require ibt").exits(1);
  box.write("p.toml", "[[require]]\nmitigations = ['ibt']\naccept_unverifiable = true\n");
  CHECK_THAT(box.flagcost("audit out --policy p.toml").exits(0).out,
             Contains("1 accepted as unverifiable"));
  box.build(replace_all(command, "-fcf-protection", "-s"));
  box.flagcost("audit out --policy p.toml").exits(1);
}

TEST_CASE("a static musl is the runtime") {
  const std::string link = GENERATE(
      "-static", "-static -s", "-static -fuse-ld=lld -Wl,--gc-sections,--no-dynamic-linker -s");
  const AuditFolder box;
  box.write("m.c", std::string(buffer_in_c) +
                       "int main(int, char** words) { return printf(\"%d\", in_c(*words)); }\n");
  INFO(link);
  const audit::FileAudit with =
      box.build("musl-gcc -O2 -fno-inline -fstack-protector-strong m.c " + link);
  CHECK(summary(with, "stack-protector") == "full 1/1");
  CHECK(with.bytes.runtime > 10 * with.bytes.program);
  CHECK(summary(box.build("musl-gcc -O2 -fno-inline -fno-stack-protector m.c " + link),
                "stack-protector") == "absent 0/1");
}

TEST_CASE("with musl, FORTIFY is a test before the plain call") {
  const AuditFolder box;
  box.write("plain.c", buffer_in_c);
  box.write("tested.c", replace_all(buffer_in_c, "strcpy(",
                                    "if (strlen(text) >= sizeof copy) __builtin_trap(); strcpy("));
  const std::string command = "musl-gcc -O2 -fno-builtin -shared -fPIC ";
  CHECK(summary(box.build(command + "tested.c"), "fortify") == "full 1/1");
  CHECK_THAT(reason(box.build(command + "plain.c"), "fortify"), Contains("fortify-headers"));
}

TEST_CASE(
    "a variant's policy spares the toolchain's runtime, and ubuntu's spares libraries -z now") {
  const AuditFolder box;
  box.write("c.c",
            std::string(buffer_in_c) + "int main(int, char** words) { return in_c(*words); }\n");
  const std::string hardened = "gcc -O2 -fPIC -fstack-protector-strong -D_FORTIFY_SOURCE=3 "
                               "-fcf-protection -fno-omit-frame-pointer c.c ";
  box.run("gcc -O2 -shared -fPIC c.c -Wl,-soname,libgcc_s.so.1 -o runtime && gcc -O2 -shared -fPIC "
          "c.c -Wl,-soname,libgcc_x.so.1 -o other && " +
          hardened + "-shared -o lazy.so && " + hardened + "-o lazy");
  CHECK_THAT(box.flagcost("audit runtime --policy debian").exits(0).out, Contains("2 not asked"));
  box.flagcost("audit runtime --require stack-protector").exits(1);
  box.flagcost("audit other --policy debian").exits(1);
  box.write("cpu.c", "int has(void) { return __builtin_cpu_supports(\"avx\"); }");
  CHECK(summary(box.build(hardened + "cpu.c -s"), "stack-protector") == "full 1/1");
  box.flagcost("audit lazy.so --policy ubuntu").exits(0);
  for (const char* arguments :
       {"lazy --policy ubuntu", "lazy.so --policy fedora", "lazy.so --policy ubuntu+full-relro"}) {
    CHECK_THAT(box.flagcost(fmt::format("audit {}", arguments)).exits(1).out,
               Contains("FAIL  bind-now"));
  }
}

TEST_CASE("every architecture gets the checks of its headers") {
  const std::string target = GENERATE("i386", "powerpc64", "powerpc", "riscv64");
  const AuditFolder box;
  box.write("l.c", "int f(void) { return 1; }\n");
  const std::string build =
      fmt::format("clang-19 --target={}-linux-gnu -fuse-ld=lld-19 -nostdlib -fPIC l.c ", target);
  box.run("mkdir old new && " + build + "-shared -Wl,-z,now -o old/l.so && " + build +
          "-shared -Wl,-z,now,-z,execstack -o new/l.so && " + build +
          "-c && ar rc l.a l.o && cat old/l.so old/l.so >twice.so");
  box.flagcost("audit old --require nx-stack --require relro --require bind-now").exits(0);
  box.flagcost("audit l.o l.a --require nx-stack").exits(0);
  box.flagcost("audit new --require nx-stack").exits(1);
  CHECK(each(box.flagcost("diff old new --format json").exits(1).json().at("regressions"),
             "mitigation") == "nx-stack");
  CHECK(box.flagcost("audit twice.so --format json").json().at("files").size() == 2);
  // What would need its code still fails, and so does a library that cannot be looked for.
  for (const char* gate :
       {"--require stack-protector", "--policy debian", "--policy retpoline+full-relro"}) {
    box.flagcost(fmt::format("audit old {}", gate)).exits(1);
  }
  box.run(build + "-shared old/l.so -o needy.so && gcc -O2 -w -shared -fPIC -Wl,-z,now "
                  "-fstack-protector-strong probe.c -o native.so");
  box.flagcost("audit needy.so --closure --require nx-stack").exits(1);
  box.flagcost("diff native.so old/l.so").exits(1);
}

TEST_CASE("an audit of chosen checks does only those, with the same results") {
  const AuditFolder box;
  box.run("mkdir all && gcc -O2 -w -fcf-protection probe.c -o all/lazy && gcc -O2 -w -static "
          "-Wl,-z,now probe.c -o all/static && "
          "gcc -O2 -w -c probe.c -o all/p.o && ar rc all/p.a all/p.o && aarch64-linux-gnu-gcc -O2 "
          "-w -Wl,-rpath,/tmp probe.c -o all/arm");
  const auto whole = box.flagcost("audit all --format json").exits(0).json().at("files");
  for (const std::string& name : audit::mitigation_names()) {
    const auto files =
        box.flagcost("audit all --format json --only " + name).exits(0).json().at("files");
    REQUIRE(files.size() == whole.size());
    for (std::size_t index = 0; index < files.size(); ++index) {
      INFO(name << " in " << files[index].at("path"));
      const auto& own = files[index].at("mitigations");
      CHECK(own.size() <= 1);
      CHECK(own.value(name, nlohmann::json()) ==
            whole[index].at("mitigations").value(name, nlohmann::json()));
      CHECK(files[index].at("bytes").is_null() ==
            audit::mitigation_named(name).needs_only_headers());
    }
  }
  CHECK_THAT(box.flagcost("audit all/static --require pie --only required").exits(1).out,
             Contains("headers only") && !Contains("relro"));
  CHECK_THAT(box.flagcost("audit all --require pie --only relro").exits(2).err,
             Contains("leaves out pie"));
  CHECK_THAT(box.flagcost("audit all --only required").exits(2).err,
             Contains("nothing is required"));
  CHECK_THAT(box.flagcost("audit all --only pie,rerlo").exits(2).err, Contains("'relro'"));
}

} // namespace flagcost::test::languages
