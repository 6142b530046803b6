#include "audit/audit_folder.hpp"
#include "support/text.hpp"

#include <set>

namespace flagcost::test {

TEST_CASE("the closure of a program on this machine is what its loader lists") {
  const AuditFolder box;
  box.write("l.c", "int f(void) { return 0; }");
  // Only RPATH also serves the libraries of a library.
  const std::string tags = GENERATE("--enable-new-dtags", "--disable-new-dtags");
  box.run(
      "mkdir bin lib && gcc -shared l.c -o lib/libinner.so && "
      "gcc -shared l.c -o lib/libouter.so -Llib -Wl,--no-as-needed -linner && "
      "gcc probe.c -o bin/app -Llib -Wl,--no-as-needed,-rpath-link,lib,-rpath,'$ORIGIN/../lib'," +
      tags + " -louter -lstdc++ && ln -s bin/app link");
  const auto json = box.flagcost("audit link --closure --summary --format json").exits(0).json();
  const Strings listed =
      lines(must_run(box / ".", "ldd bin/app | grep -o '/[^ ]*' | xargs realpath"));
  const auto& closure = json.at("closures").at(0);
  CHECK(closure.at("libraries").get<std::set<std::string>>() ==
        std::set(listed.begin(), listed.end()));
  CHECK(json.at("files").size() == listed.size() + 1);
  const bool is_whole = tags == "--disable-new-dtags";
  CHECK(closure.at("missing").get<Strings>() == (is_whole ? Strings() : Strings{"libinner.so"}));
  box.flagcost("audit link --closure --summary --require nx-stack").exits(is_whole ? 0 : 1);
}

TEST_CASE("a closure stays inside its container, and names the library without the marks") {
  const auto [compiler, flag, effect] = GENERATE(table<std::string, std::string, std::string>(
      {{"gcc", "-fcf-protection", "switches off shadow-stack"},
       {"aarch64-linux-gnu-gcc", "-mbranch-protection=standard", "runs without bti"}}));
  const AuditFolder box;
  box.write("l.c", "int _start(void) { return 0; }");
  box.write("r/etc/ld.so.conf", "# The others\ninclude ld.so.conf.d/*.conf\n");
  box.write("r/etc/ld.so.conf.d/a.conf", "/opt/lib\n");
  box.run(fmt::format(
      "cc='{0} -nostdlib l.c'; mkdir -p r/usr/lib r/opt/lib r/bin && ln -s usr/lib r/lib && "
      "$cc {1} -shared -o r/usr/lib/ld.so && $cc -shared -Wl,-soname,libc.so.6 -o "
      "r/opt/lib/libc-2.so && "
      "ln -s /opt/lib/libc-2.so r/opt/lib/libc.so.6 && "
      "$cc {1} -o r/bin/app -Wl,--no-as-needed,-dynamic-linker,/lib/ld.so r/opt/lib/libc-2.so && "
      "tar -C r -cf root.tar . && mkdir app && mv r/bin app",
      compiler, flag));
  const auto closure =
      box.flagcost("audit root.tar --closure --format json").exits(0).json().at("closures").at(0);
  CHECK(closure.at("libraries") == Strings{"root.tar!usr/lib/ld.so", "root.tar!opt/lib/libc-2.so"});
  CHECK(closure.at("unmarked").front() == Strings{"root.tar!opt/lib/libc-2.so"});
  CHECK_THAT(box.flagcost("audit root.tar --closure").out, Catch::Contains(effect));

  box.make_deb("app", "app.deb");
  box.make_deb("r", "libraries.deb");
  const auto alone =
      box.flagcost("audit app.deb --closure --require pie --format json").exits(1).json();
  CHECK(alone.at("closures").at(0).at("missing") == Strings{"/lib/ld.so", "libc.so.6"});
  box.flagcost("audit app.deb libraries.deb --closure --require pie").exits(0);
}

TEST_CASE(
    "an unpacked image borrows nothing from this machine, and its libraries may use each other") {
  const AuditFolder box;
  box.write("l.c", "int f(void) { return 0; }");
  box.run("mkdir -p r/lib64 r/lib r/opt && cc='gcc -nostdlib -shared l.c -Wl,--no-as-needed' && "
          "$cc -o r/lib64/ld-linux-x86-64.so.2 && $cc -Wl,-soname,liba.so -o r/opt/liba.so && "
          "$cc r/opt/liba.so -lc -o r/opt/plugin.so && ln -s $(realpath $(gcc "
          "-print-file-name=libc.so.6)) r/lib");
  const auto json = box.flagcost("audit r --closure --summary --format json").exits(0).json();
  CHECK(json.at("files").size() == 3);
  CHECK(each(json.at("skipped"), "path") == "r/libc.so.6");
}

} // namespace flagcost::test
