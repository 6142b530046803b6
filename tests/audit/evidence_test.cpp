// Separate debug files, and what compilers record.
#include "audit/audit_folder.hpp"
#include "audit/inventory/inventory.hpp"

namespace flagcost::test {
namespace {

// Its code is the same as if it took the address of its parameter, which needs no canary.
constexpr std::string_view doubtful =
    "void use(void*); int copy(int x) { int y = x; use(&y); return y; }";

bool rests_on_records(const audit::FileAudit& file, std::string_view mitigation) {
  return contains(finding(file, mitigation).evidence, "compiler records");
}

} // namespace

TEST_CASE("a debug file is found by its link or its build ID, and only the right one") {
  const AuditFolder box;
  const std::string id = GENERATE("sha1", "none");
  box.run("mkdir -p bin/.debug store/deep && gcc -O2 -g -static -D_FORTIFY_SOURCE=2 probe.c -o "
          "bin/app -Wl,--build-id=" +
          id +
          " && objcopy --only-keep-debug --compress-debug-sections bin/app app.debug && "
          "objcopy -S --add-gnu-debuglink=app.debug bin/app && gcc -O1 -g -static probe.c -o "
          "bin/app.debug");
  CHECK(verdict(box.audit("bin/app"), "fortify") == "unverifiable");
  CHECK(box.audit("bin/app").debug_file.empty());

  box.run(std::string("cp app.debug store/deep/") + (id == "none" ? "" : "any-name"));
  const inventory::Inventory store({}, {box / "store"});
  const auto by_folder = audit::audit_file(box / "bin/app", {.debug_files = &store.debug_files});
  box.run("mv app.debug bin/.debug");
  for (const audit::FileAudit& file : {by_folder, box.audit("bin/app")}) {
    CHECK(file.stripped);
    CHECK_FALSE(file.debug_file.empty());
    CHECK(summary(file, "fortify") == "full 2/2");
    const Site site = finding(file, "stack-clash").unprotected.at(0);
    CHECK(site.function == "large_frame");
    CHECK(site.file == "probe.c");
  }

  const auto report = box.flagcost("audit bin --require nx-stack --format json").exits(0).json();
  CHECK(each(report.at("skipped"), "path") == "bin/.debug/app.debug");
  CHECK_THAT(box.flagcost("audit store").exits(2).err, Catch::Contains("--debug-dir"));
}

TEST_CASE("a recorded command line settles what the code leaves in doubt") {
  const std::string command = GENERATE("gcc -g", "gcc -gdwarf-4 -ffunction-sections",
                                       "gcc -frecord-gcc-switches", "aarch64-linux-gnu-gcc -g");
  INFO(command);
  const AuditFolder box;
  box.write("copy.c", doubtful);
  const std::string compiler = split(command, ' ').front();
  CHECK(verdict(box.build(compiler + " -O2 -c copy.c"), "stack-protector") == "unverifiable");
  box.run(command + " -O2 -fstack-protector-strong -fno-stack-protector -c copy.c");
  CHECK(summary(box.audit("copy.o"), "stack-protector") == "absent 0/1");
  const auto mixture = box.build(command + " -O2 -fstack-protector-strong probe.c copy.o");
  CHECK(verdict(mixture, "stack-protector") == "partial");
  CHECK(rests_on_records(mixture, "stack-protector"));
}

TEST_CASE("a record shows the flag missing where no address is left in the code") {
  const AuditFolder box;
  box.write("pun.c",
            "int low(void) { union { int all; char bytes[4]; } one = {1}; return one.bytes[0]; }");
  CHECK(summary(box.build("gcc -fstack-protector-strong -c pun.c"), "stack-protector") ==
        "full 1/1");
  CHECK(summary(box.build("gcc -c pun.c"), "stack-protector") == "no-sites 0/0");
  CHECK(summary(box.build("gcc -g -c pun.c"), "stack-protector") == "absent 0/1");
}

TEST_CASE("a recorded flag clears a doubt, also after dwz has moved the record") {
  const AuditFolder box;
  box.write("a.c", "void use(void*); int parameter(int x) { use(&x); return x; }");
  box.run("gcc -O2 -g -fstack-protector-strong -shared -fPIC a.c -o a && gcc -O2 -g "
          "-fstack-protector-strong -shared -fPIC a.c -o b -Wl,-z,now && "
          "mkdir store && dwz -m store/shared -M /nowhere/shared a b && objcopy --only-keep-debug "
          "a store/a && strip a");
  CHECK(verdict(box.audit("a"), "stack-protector") == "unverifiable");
  const inventory::Inventory store({}, {box / "store"});
  const auto file = audit::audit_file(box / "a", {.debug_files = &store.debug_files});
  CHECK(verdict(file, "stack-protector") == "no-sites");
  CHECK(rests_on_records(file, "stack-protector"));
}

TEST_CASE("the headers that a unit used show whether it was fortified") {
  const AuditFolder box;
  box.write("r.c", "#include <unistd.h>\nint get(unsigned long n) { char b[64]; return n < 9 ? "
                   "read(0, b, n & 7) + b[1] : 0; }");
  CHECK(verdict(box.build("gcc -O2 -c r.c"), "fortify") == "unverifiable");
  CHECK(verdict(box.build("gcc -O2 -g -c r.c"), "fortify") == "absent");
  const auto file = box.build("gcc -O2 -g -D_FORTIFY_SOURCE=2 -c r.c");
  CHECK(verdict(file, "fortify") == "no-sites");
  CHECK(rests_on_records(file, "fortify"));
}

TEST_CASE("Rust's names are demangled, and its functions are counted apart") {
  const AuditFolder box;
  box.write("rust.c", R"(
    int older(void) __asm__("_ZN48_$LT$demo..Shape$u20$as$u20$core..fmt..Debug$GT$3fmt17h0123456789abcdefE");
    int newer(void) __asm__("_RNvCs1234_4demo4area");
    int older(void) { return 1; }
    int newer(void) { return 2; })");
  box.run("gcc -O2 -c rust.c");
  const auto file = box.build("gcc -O2 -mharden-sls=all probe.c rust.o");
  CHECK(culprits(file, "sls") == "<demo::Shape as core::fmt::Debug>::fmt demo::area");
  CHECK_THAT(box.flagcost("audit out").out, Catch::Contains("rust 0/2"));
  CHECK(verdict(file, "glibcxx-assertions") == "no-sites");
}

} // namespace flagcost::test
