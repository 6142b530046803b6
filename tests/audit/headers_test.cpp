// The checks that read a file's headers and not its code.
#include "audit/audit_folder.hpp"

namespace flagcost::test {

TEST_CASE("RELRO is full only if the GOT becomes read-only, in static programs too") {
  const std::string command =
      GENERATE("gcc", "gcc -static", "gcc -static-pie", "gcc -static -fuse-ld=lld",
               "gcc -fuse-ld=gold", "gcc -fuse-ld=mold", "aarch64-linux-gnu-gcc",
               "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld-19");
  INFO(command);
  const AuditFolder box;
  const auto lazy = box.build(command + " probe.c -Wl,-z,relro,-z,lazy");
  CHECK(verdict(lazy, "relro") == "full");
  CHECK(verdict(lazy, "bind-now") == "absent");
  CHECK_THAT(finding(lazy, "relro").note, Catch::StartsWith("Partial RELRO"));
  const auto now = box.build(command + " probe.c -Wl,-z,relro,-z,now");
  CHECK(verdict(now, "bind-now") == "full");
  CHECK(finding(now, "relro").note == "Full RELRO");
  CHECK(finding(box.build(command + " probe.c -Wl,-z,norelro"), "relro").note == "No RELRO");
}

TEST_CASE("a dynamic section that patchelf has moved is no longer read-only") {
  const AuditFolder box;
  box.run("gcc probe.c -Wl,-z,relro,-z,now -o out && patchelf --set-rpath /opt/lib out");
  CHECK(verdict(box.audit("out"), "relro") == "partial");
  CHECK(culprits(box.audit("out"), "relro") == ".dynamic");
}

TEST_CASE("a library path that others can write to is found") {
  const AuditFolder box;
  const std::string tags = GENERATE("enable", "disable");
  const auto file =
      box.build("gcc probe.c -Wl,--" + tags +
                "-new-dtags,-rpath,'$ORIGIN/../lib:/usr/lib/app:lib::/usr/../tmp/x:/"
                "home/a/build:$ORIGINAL:$ORIGIN/../../../tmp:$ORIGIN/../../home/b:/proc/self/cwd'");
  CHECK(summary(file, "safe-rpath") == "partial 2/10");
  CHECK(culprits(file, "safe-rpath") == "$ORIGIN/../../../tmp $ORIGIN/../../home/b $ORIGINAL "
                                        "(empty) /home/a/build /proc/self/cwd /usr/../tmp/x lib");
  CHECK(verdict(box.build("gcc probe.c"), "safe-rpath") == "no-sites");
}

TEST_CASE("writable code and text relocations are found") {
  const AuditFolder box;
  box.write("open.s", ".section .open,\"awx\"\nret\n");
  box.write("address.s", ".text\nf: movabs $f,%rax; ret\n");
  const auto plain = box.build("gcc probe.c");
  CHECK(verdict(plain, "no-rwx") == "full");
  CHECK(verdict(plain, "no-textrel") == "full");
  CHECK(verdict(box.build("gcc probe.c open.s"), "no-rwx") == "absent");
  CHECK(verdict(box.build("gcc -shared address.s"), "no-textrel") == "absent");
}

TEST_CASE("a dynamic section that was never writable needs no RELRO") {
  const auto file =
      AuditFolder().build("clang-19 probe.c -fuse-ld=lld-19 -Wl,-z,rodynamic,-z,relro,-z,now");
  CHECK(summary(file, "relro") == "full 1/1");
}

} // namespace flagcost::test
