#include "audit/audit_folder.hpp"
#include "audit/inventory/loader_cache.hpp"
#include "base/support/text.hpp"

#include <random>
#include <set>

namespace flagcost::test {
namespace {

// A root r/ with this machine's loader, in which /bin/app needs libf.so.1. `library FOLDER` makes
// another copy of that, and `app OPTIONS` links the program again.
class LoaderRoot : public AuditFolder {
public:
  LoaderRoot() {
    write("f.c", "int f(void) { return 0; }");
    write("r/etc/ld.so.conf", "/opt/first\n/opt/second\n");
    prepare(
        "mkdir r/lib64 r/bin && cp /lib64/ld-linux-x86-64.so.2 r/lib64 && library ../link && app");
  }

  void prepare(const std::string& script) const {
    run(R"(PATH=$PATH:/sbin
      library() { folder=r/$1; shift; mkdir -p $folder &&
        gcc -nostdlib -shared f.c -Wl,-soname,libf.so.1 -o $folder/libf.so.1 "$@"; }
      app() { gcc -nostdlib -e f f.c -Wl,--no-as-needed link/libf.so.1 -o r/bin/app "$@"; }
      )" +
        script);
  }

  // Without the loader itself, sorted and joined by spaces.
  std::string closure(int status = 0) const {
    const auto json = flagcost("audit r --closure --summary --format json").exits(status).json();
    const auto app = std::ranges::find(json.at("closures"), "r/bin/app", [](const auto& one) {
      return one.at("path").template get<std::string>();
    });
    auto libraries = app->at("libraries").get<std::set<std::string>>();
    libraries.erase("r/lib64/ld-linux-x86-64.so.2");
    return join(transformed(libraries, [](const std::string& path) { return path.substr(1); }),
                " ");
  }

  // The copy of libf that the real loader takes.
  std::string loaded() const {
    return std::string(trim(must_run(*this / ".", "PATH=$PATH:/sbin unshare -r chroot r "
                                                  "/lib64/ld-linux-x86-64.so.2 --list /bin/app | "
                                                  "grep -o '/[^ ]*libf.so.1'")));
  }
};

bool can_change_root() {
  const Captured probe = shell(".", "unshare -r true && echo yes");
  if (probe.out.empty()) {
    skip("this machine allows no user namespace: " + probe.err);
  }
  return !probe.out.empty();
}

} // namespace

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

TEST_CASE("the cache decides among the system's libraries, as it does for the loader") {
  if (!can_change_root()) {
    return;
  }
  const LoaderRoot box;
  const std::string format = GENERATE("new", "compat", "old");
  box.prepare("library lib && library opt/second");
  CHECK(box.closure() == "/lib/libf.so.1");
  CHECK(box.loaded() == "/lib/libf.so.1");
  box.prepare("unshare -r ldconfig -r r -c " + format + " && library opt/first");
  CHECK(box.closure() == "/opt/second/libf.so.1");
  CHECK(box.loaded() == "/opt/second/libf.so.1");
  box.run("tar -C r -czf r.tgz .");
  CHECK(box.flagcost("audit r.tgz --closure --format json").json()["closures"][0]["libraries"][1] ==
        "r.tgz!opt/second/libf.so.1");
  box.run("rm r/opt/second/libf.so.1");
  CHECK(box.closure() == "/lib/libf.so.1");
  CHECK(box.loaded() == "/lib/libf.so.1");

  box.run("truncate -s 60 r/etc/ld.so.cache");
  CHECK(each(box.flagcost("audit r --closure --require nx-stack --format json")
                 .exits(1)
                 .json()
                 .at("skipped"),
             "path") == "r/etc/ld.so.cache");
}

TEST_CASE("where the processor decides, each candidate is in the closure") {
  if (!can_change_root()) {
    return;
  }
  const auto [script, candidates] = GENERATE(table<std::string, std::string>(
      {{"library a/haswell && library a/x86_64 && library b && library lib && "
        "app '-Wl,-rpath,/a/${PLATFORM}:/b'",
        "/a/haswell/libf.so.1 /a/x86_64/libf.so.1 /b/libf.so.1"},
       {"library a/glibc-hwcaps/x86-64-v2 && library a/tls/x86_64 && library a && library lib && "
        "app -Wl,-rpath,/a",
        "/a/glibc-hwcaps/x86-64-v2/libf.so.1 /a/libf.so.1 /a/tls/x86_64/libf.so.1"},
       {"library opt/second/glibc-hwcaps/x86-64-v3 && library opt/first && library opt/second && "
        "unshare -r ldconfig -r r",
        "/opt/first/libf.so.1 /opt/second/glibc-hwcaps/x86-64-v3/libf.so.1"},
       // The loader itself says what $LIB is.
       {"library a/lib && library a/lib64 && library b && app '-Wl,-rpath,/a/$LIB:/b'",
        "/b/libf.so.1"}}));
  const LoaderRoot box;
  box.prepare(script);
  CHECK(box.closure() == candidates);
  CHECK(contains(split(candidates, ' '), box.loaded()));
}

TEST_CASE("filtees, auditors and preloaded libraries are in the closure") {
  const LoaderRoot box;
  box.write("r/etc/ld.so.preload", "/lib/early.so\n");
  box.prepare("library lib -Wl,-f,absent.so,-f,auxiliary.so && "
              "for name in filtee auditor helper early; do "
              "gcc -nostdlib -shared f.c -o r/lib/$name.so; done && "
              "gcc -nostdlib -shared f.c -Wl,-F,filtee.so -o r/lib/auxiliary.so && "
              "app -Wl,--audit,auditor.so,--depaudit,helper.so");
  CHECK(box.closure() == "/lib/auditor.so /lib/auxiliary.so /lib/early.so /lib/filtee.so "
                         "/lib/helper.so /lib/libf.so.1");
  box.flagcost("audit r --closure --require nx-stack").exits(0);
  box.run("rm r/lib/filtee.so");
  CHECK_THAT(box.flagcost("audit r --closure --require nx-stack").exits(1).out,
             Catch::Contains("filtee.so"));
}

TEST_CASE("a library that cannot be told or read fails the gate, and no other stands in for it") {
  if (!can_change_root()) {
    return;
  }
  const LoaderRoot box;
  box.prepare("library lib && app -Wl,-rpath,plugins");
  CHECK(each(box.flagcost("audit r --closure --require nx-stack --format json")
                 .exits(1)
                 .json()
                 .at("skipped"),
             "path") == "plugins/libf.so.1");
  // The loader does not need the section headers at the file's end.
  box.prepare("library a && truncate -s -100 r/a/libf.so.1 && app -Wl,-rpath,/a");
  CHECK(box.loaded() == "/a/libf.so.1");
  CHECK(box.closure(2) == "/a/libf.so.1");
}

TEST_CASE("musl's loader has no cache, and hands RUNPATH down to the libraries") {
  if (!can_change_root()) {
    return;
  }
  const LoaderRoot box;
  box.prepare("library opt/first && library own && library lib && unshare -r ldconfig -r r && "
              "gcc -nostdlib -shared f.c -o r/lib/ld-musl-x86_64.so.1 && "
              "gcc -nostdlib -shared f.c -Wl,--no-as-needed link/libf.so.1 -o r/lib/libouter.so && "
              "gcc -nostdlib -e f f.c -Wl,--no-as-needed -Lr/lib -louter -o r/bin/app "
              "-Wl,-rpath-link,link,-rpath,/own,-dynamic-linker,/lib/ld-musl-x86_64.so.1");
  CHECK(box.closure() == "/lib/ld-musl-x86_64.so.1 /lib/libouter.so /own/libf.so.1");
}

TEST_CASE("this machine's cache reads as ldconfig prints it, and damage gives a list or an Error") {
  const std::string whole = read_file("/etc/ld.so.cache");
  CHECK(transformed(inventory::read_loader_cache(whole), [](const auto& library) {
          return std::string(library.path);
        }) == lines(must_run("/", "PATH=$PATH:/sbin ldconfig -p | sed -n 's/.* => //p'")));
  std::mt19937 random(24);
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    std::string content = whole.substr(0, round % 4 == 0 ? 1 + random() % whole.size() : SIZE_MAX);
    content[random() % std::min<std::size_t>(content.size(), 200)] = static_cast<char>(random());
    try {
      for (const auto& library : inventory::read_loader_cache(content)) {
        if (library.path.end() >= content.data() + content.size()) {
          FAIL("a path lies outside the cache");
        }
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK((refused > 0 && refused < 200));
}

} // namespace flagcost::test
