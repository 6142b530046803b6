// Debian packages, built by their own rules.
#include "program/sandbox.hpp"

namespace flagcost::test {
namespace {

// Unpacks a package with libtally.so.1 and the program `tally`, which uses it.
void write_package(const Sandbox& box, const std::string& name, const std::string& compiler) {
  box.write(
      name + "/lib.c",
      "#ifndef COST\n#define COST 100\n#endif\nint cost(int (*f)(int)) { return f(COST) + 1; }\n");
  box.write(name + "/main.c", R"(#include <stdio.h>
int cost(int (*)(int));
static int same(int n) { return n - 1; }
int main(void) { printf("cost: %d\n", cost(same)); })");
  box.write(name + "/debian/changelog",
            name + " (1) unstable; urgency=low\n\n  * Made for a test.\n\n -- Test "
                   "<test@example.invalid>  Mon, 01 Jan 2024 00:00:00 +0000\n");
  box.write(
      name + "/debian/control",
      fmt::format("Source: {0}\nMaintainer: Test <test@example.invalid>\nRules-Requires-Root: "
                  "no\n\nPackage: {0}\nArchitecture: any\nDescription: made for a test\n",
                  name));
  box.write(name + "/debian/rules", fmt::format(R"(#!/usr/bin/make -f
LIB = debian/tmp/usr/lib/x86_64-linux-gnu
FLAGS = $(shell dpkg-buildflags --get CFLAGS) $(shell dpkg-buildflags --get LDFLAGS)
clean build build-arch:
binary binary-arch:
	mkdir -p $(LIB) debian/tmp/usr/bin debian/tmp/DEBIAN
	{0} $(FLAGS) -shared -fPIC -Wl,-soname,libtally.so.1 lib.c -o $(LIB)/libtally.so.1
	{0} $(FLAGS) main.c $(LIB)/libtally.so.1 -o debian/tmp/usr/bin/tally
	dpkg-gencontrol
	dpkg-deb --root-owner-group --build debian/tmp ..
)",
                                                compiler));
  box.sh("chmod +x " + name + "/debian/rules").exits(0);
}

const std::string by_cost =
    R"( --metric 'cost:ms:lower:cost: (\S+)' -v baseline -v 'slow=-DCOST=150 -mindirect-branch=thunk -fcf-protection=none')";

} // namespace

TEST_CASE("a package is rebuilt with the flags on top, and its own files are the ones run") {
  const Sandbox box;
  write_package(box, "tally", "x86_64-linux-gnu-gcc");
  const Reply reply = box.run("--deb ./tally --run tally" + by_cost).exits(0);
  CHECK(reply.cell("slow").at("slowdown").get<double>() == Approx(1.5));
  CHECK(reply.cell("slow").at("audit") == "full");
  CHECK(reply.json().at("workloads").at(0).at("builds").at("slow").at("programs").size() == 2);

  // A program from elsewhere gets the rebuilt library, unless it insists on its own.
  box.sh("mkdir lib && cc -shared -fPIC -Wl,-soname,libtally.so.1 tally/lib.c -o lib/libtally.so.1 "
         "&& "
         "cc tally/main.c lib/libtally.so.1 -Wl,-rpath,$PWD/lib -o mine && "
         "cc tally/main.c lib/libtally.so.1 -Wl,-rpath,$PWD/lib,--disable-new-dtags -o stubborn")
      .exits(0);
  CHECK(box.run("--deb ./tally --run ./mine" + by_cost).exits(0).cell("slow").at("value") == 150);
  check_failed(box.run("--deb ./tally --run ./stubborn" + by_cost).exits(3).cell("slow"),
               "not-applied", "RPATH");
}

TEST_CASE("a package can be tuned") {
  const Sandbox box;
  write_package(box, "tally", "cc");
  box.write("tally/lib.c", "#ifdef SAVING\n#undef COST\n#define COST 110\n#endif\n" +
                               read_file(box / "tally/lib.c"));
  box.write("mine.toml",
            "[variant.slow]\nflags = '-DCOST=150'\n[candidate.cheap]\nflags = '-DSAVING'\n");
  const Json report =
      box.sh(R"(flagcost tune --deb ./tally --run 'tally; echo result' --metric 'cost:ms:lower:cost: (\S+)' --recipes mine.toml )"
             "-v slow --try cheap --runs 3 --format json")
          .exits(0)
          .json();
  CHECK(report.at("best").at("slowdown").get<double>() == Approx(1.1));
}

TEST_CASE("a program that a package builds and leaves out can be called by its name") {
  const Sandbox box;
  write_package(box, "tally", "cc");
  box.write("tally/sample", "");
  box.write("tally/bench.c", "#include <stdio.h>\nint cost(int (*)(int)), abs(int);\n"
                             "int main(void) { if (!fopen(\"sample\", \"r\")) return 1;\n"
                             "printf(\"cost: %d\\n\", cost(abs)); }\n");
  box.sh(R"(printf '\tmkdir a b && cc bench.c $(LIB)/libtally.so.1 -o a/bench\n\t%s\n' \
            'cp a/bench a/twin && cp a/bench b/twin && cp a/bench b/tally' >>tally/debian/rules)")
      .exits(0);
  const auto study = [&](const std::string& run) {
    return box.run("--deb ./tally --run '" + run + "'" + by_cost);
  };
  const Reply reply = study(R"(cd "$BUILD/source" && bench)").exits(0);
  CHECK(reply.cell("slow").at("audit") == "full");
  CHECK(reply.cell("slow").at("layouts") > 1);
  CHECK(reply.json().at("workloads").at(0).at("builds").at("slow").at("programs").at(1) ==
        "source/a/bench");
  check_failed(study("bench").exits(3).cell("baseline"), "run-failed", R"(cd "$BUILD/source")");
  check_failed(study("twin").exits(3).cell("baseline"), "run-failed", "several programs twin");
  study("tally").exits(0);
}

TEST_CASE("a package's baseline has Debian's hardening, which the study distro turns off") {
  const Sandbox box;
  write_package(box, "tally", "cc");
  const auto own_hardening = [&](const std::string& arguments) {
    const Json report = box.run(arguments + " --deb ./tally --run tally").exits(0).json();
    return report.at("workloads")
        .at(0)
        .at("builds")
        .at("baseline")
        .at("own_hardening")
        .get<Strings>();
  };
  CHECK(contains(own_hardening("-v baseline -o r.db"), "-fstack-protector-strong"));
  CHECK_THAT(box.sh("flagcost report r.db").out,
             Contains("the project's own hardening: ") && !Contains("no added flags"));
  CHECK(own_hardening("distro -v baseline").empty());
}

TEST_CASE("a study tells which packages break under a flag, and which ignore it") {
  const Sandbox box;
  write_package(box, "obeys", "cc -fcf-protection=full"); // as on Debian 13
  write_package(box, "ignores", "/usr/bin/gcc");
  write_package(box, "breaks", "cc -mcmodel=large");
  box.write("s.toml", "[study.s]\naudit_packages = ['./obeys', './ignores', './breaks']\nvariants "
                      "= ['baseline', 'retpoline']");
  const Json report = box.run("s.toml -o r.db").exits(3).json();
  const auto build = [&](std::size_t index) {
    return report.at("workloads").at(index).at("builds").at("retpoline");
  };
  CHECK(build(0).at("mitigations").at("retpoline").at("verdict") == "full");
  CHECK(build(1).at("status") == "not-applied");
  CHECK(build(2).at("status") == "build-failed");
  CHECK(report.at("rows").empty());
  for (const std::string format : {"table", "markdown", "csv", "html"}) {
    CHECK_THAT(box.sh("flagcost report r.db --format " + format).exits(3).out,
               Contains("obeys") && Contains("not-applied") && Contains("build-failed"));
  }
}

TEST_CASE("a package comes in its newest version, patched once, without the user's own flags") {
  const Sandbox box;
  write_package(box, "tally", "cc");
  // The patch adds 1 to the cost each time that it is applied.
  box.write("tally/lib.c", R"(#ifndef COST
#define COST 100
#endif
int cost(int (*f)(int)) {
  int n = f(COST) + 1;
  return n;
}
)");
  box.write("debian/patches/one", "--- a/lib.c\n+++ b/lib.c\n@@ -5,0 +6 @@\n+  n++;\n");
  box.write("debian/patches/series", "one\n");
  box.write("debian/source/format", "3.0 (quilt)\n");
  box.write("settings/dpkg/buildflags.conf", "APPEND CFLAGS -DCOST=7\n");
  box.write("apt.conf", fmt::format("Dir::Etc \"{}\";\n", (box / "etc").string()));
  box.write("script", R"(cp -r debian tally
tar czf tally_1.orig.tar.gz --exclude debian tally
mkdir etc
for version in 1-9 1:1-2 1-10; do
  mirror=mirror-$((count += 1))
  sed -i "1s/(.*)/($version)/" tally/debian/changelog
  dpkg-source -b tally
  mkdir $mirror
  cp tally_1.orig.tar.gz $mirror
  mv tally_1-* $mirror
  (cd $mirror && dpkg-scansources . >Sources)
  echo "deb [trusted=yes] file:$PWD/$mirror ./" >>etc/sources.list
done)");
  box.sh("sh -e script").exits(0);
  const Reply reply =
      box.sh("APT_CONFIG=$PWD/apt.conf XDG_CONFIG_HOME=$PWD/settings flagcost run --deb tally "
             "--run tally --runs 1 --format json" +
             by_cost);
  CHECK(reply.exits(0).json().at("workloads").at(0).at("source") == "source package tally 1:1-2");
  CHECK(reply.cell("baseline").at("value") == 101);
}

TEST_CASE("rebuilding all finds a library's package, and builds the version that is installed") {
  const Sandbox box;
  write_package(box, "tally", "cc");
  box.write("apt.conf", fmt::format("Dir::Etc \"{}\";\n", (box / "etc").string()));
  box.write("script", R"(mkdir etc lib dpkg dpkg/info dpkg/updates
cc -shared -fPIC -Wl,-soname,libtally.so.1 -DCOST=7 tally/lib.c -o lib/libtally.so.1
cp tally/main.c app/app.c
for version in 1 2; do
  sed -i "1s/(.*)/($version)/" tally/debian/changelog
  mkdir mirror-$version
  (cd mirror-$version && dpkg-source -b ../tally && dpkg-scansources . >Sources)
  echo "deb [trusted=yes] file:$PWD/mirror-$version ./" >>etc/sources.list
done
for package in build-essential libtally1; do
  printf 'Package: %s\nStatus: install ok installed\nArchitecture: all\n' $package
  printf 'Maintainer: Test\nDescription: made for a test\nSource: tally\nVersion: 1\n\n'
  touch dpkg/info/$package.list
done >dpkg/status
echo "$PWD/lib/libtally.so.1" >dpkg/info/libtally1.list)");
  box.sh("sh -e script").exits(0);
  const Reply reply =
      box.sh("APT_CONFIG=$PWD/apt.conf DPKG_ADMINDIR=$PWD/dpkg flagcost run --src app --run ./app "
             "--build \"cc app.c $PWD/lib/libtally.so.1 -Wl,-rpath,$PWD/lib -o app\" --rebuild all "
             "--runs 1 --format json" +
             by_cost);
  CHECK(reply.exits(0).cell("slow").at("value") == 150);
  const Json build = reply.json().at("workloads").at(0).at("builds").at("slow");
  CHECK(build.at("libraries").at(0).at("source") == "source package tally 1");
  CHECK_THAT(reply.json().at("notes").dump(),
             Contains("libc.so.6 was not rebuilt: no Debian package installed it"));
}

TEST_CASE("a package's name with wildcards takes the newest that matches") {
  const Sandbox box;
  write_package(box, "tally", "cc");
  box.write("apt.conf", fmt::format("Dir::Etc \"{}\";\n", (box / "etc").string()));
  box.write("script", R"(mkdir etc mirror
for name in tally-9 tally-10 tally-11-doc; do
  sed -i "1s/.* (.*)/$name ($(echo $name | cut -d - -f 2))/" tally/debian/changelog
  sed -i "s/^Source: .*/Source: $name/" tally/debian/control
  (cd mirror && dpkg-source -b ../tally)
done
(cd mirror && dpkg-scansources . | gzip >Sources.gz)
echo "deb [trusted=yes] file:$PWD/mirror ./" >etc/sources.list)");
  box.sh("sh -e script").exits(0);
  const auto run = [&](const std::string& pattern) {
    box.write("w.toml",
              "[workload.w]\nbuild = 'cc main.c lib.c -DCOST=1'\nrun = '\"$BUILD/a.out\"'\n"
              "source = { debian = '" +
                  pattern + "' }\n");
    return box.sh(
        "APT_CONFIG=$PWD/apt.conf flagcost run -w w.toml -v baseline --runs 1 --format json");
  };
  CHECK(run("tally-*[0-9]").exits(0).json().at("workloads").at(0).at("source") ==
        "source package tally-10 10");
  check_failed(run("other-*").exits(3).cell("baseline"), "no-source",
               "no source package 'other-*'");
}

TEST_CASE("the option --install asks apt for the missing packages alone, and stops if that fails") {
  const Sandbox box;
  box.write_study();
  box.write("study.toml", replace_all(read_file(box / "study.toml"), "source =",
                                      "packages = ['make', 'no such; package']\nsource ="));
  box.write("bin/sudo", "#!/bin/sh\nexec \"$@\"\n");
  box.write("bin/apt-get", "#!/bin/sh\nprintf '[%s]' \"$@\"\nexit \"$APT_STATUS\"\n");
  const auto run = [&](const std::string& status) {
    return box.sh("chmod +x bin/*; PATH=$PWD/bin:$PATH APT_STATUS=" + status +
                  " flagcost run study.toml --install --runs 1 --format json");
  };
  const Reply reply = run("0").exits(0);
  CHECK_THAT(reply.err,
             Contains("[install]") && Contains("[--][no such; package]") && !Contains("[make]"));
  CHECK(reply.cell("slow").at("status") == "ok");
  CHECK_THAT(run("100").exits(2).err, Contains("could not install no such; package"));
}

TEST_CASE("a long study says first how long it will take, and a recipe's note is in its report") {
  const Sandbox box;
  box.write_three_workloads();
  box.write("three.toml",
            replace_all(read_file(box / "three.toml"),
                        "source =", "build_time = '10m'\nnote = 'a part gets no flags'\nsource ="));
  // The three workloads have one build each of baseline and slow, and lvi-ret only assembles.
  const Reply reply = box.run("three.toml -v baseline -v slow -v lvi-ret -j 2").exits(0);
  CHECK_THAT(lines(reply.err).front(), Contains("about 12 min of building on 2 cores"));
  CHECK_THAT(reply.json().at("notes").dump(), Contains("a part gets no flags"));
  CHECK_THAT(box.run("study.toml").exits(0).err, !Contains("expect about"));
}

// This needs the network, so only `scripts/check downloads` runs it.
TEST_CASE("an upstream recipe builds, runs and checks its output", "[.download]") {
  const Reply reply = Sandbox().run("lvi-full -w lz4 -v baseline -v lvi-ret");
  CHECK(reply.exits(0).cell("lvi-ret", 1).at("audit") == "full");
  CHECK(reply.json().at("rows").at(1).at("metric") == "decompress");
}

} // namespace flagcost::test
