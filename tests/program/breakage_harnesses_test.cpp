// `flagcost test` reads the results of real test runners by name.
#include "program/breakage.hpp"

namespace flagcost::test {
namespace {

void write_cmake_project(const Sandbox& box) {
  box.write("bugs/t.c", copying_source);
  box.write("bugs/log.sh", R"(echo "$1" >>"$SANDBOX/ran"; exec "$BUILD/o/t" "$1")");
  box.write("bugs/CMakeLists.txt", R"cmake(cmake_minimum_required(VERSION 3.20)
project(t C)
enable_testing()
add_executable(t t.c)
target_compile_options(t PRIVATE -O2)
foreach(name sound copy wrong)
  add_test(NAME "a+ <${name}>" COMMAND sh ${CMAKE_SOURCE_DIR}/log.sh _${name})
endforeach()
add_test(NAME odd COMMAND sh -c "echo >>$SANDBOX/odd; exit $(($(wc -l <$SANDBOX/odd) % 2 == 0))")
)cmake");
}

} // namespace

TEST_CASE("CTest: only the failed test is run again, and two builds blame it") {
  const Sandbox box;
  write_cmake_project(box);
  const Json report =
      test_bugs(box, "cmake -B o && cmake --build o", "ctest --test-dir o -j2", "-v openssf")
          .exits(1)
          .json();
  const Json& variant = report.at("variants").at("openssf");
  CHECK(report.at("format") == 1);
  CHECK(failures_in(variant) == Strings{"a+ <copy> fortify-3 t.c:8"});
  CHECK(variant.at("passes_as") == "openssf~fortify-3");
  CHECK(variant.at("extra_builds") == 2);
  const Json& unblamed = variant.at("unblamed");
  REQUIRE(unblamed.size() == 2);
  CHECK((unblamed[0].at("test") == "a+ <wrong>" && unblamed[0].at("why") == "baseline"));
  CHECK((unblamed[1].at("test") == "odd" && unblamed[1].at("why") == "sometimes"));
  // The whole suite has run under the baseline, under the variant, and to confirm the subset. It
  // has run once more on each side, since `odd` did not fail alone.
  CHECK(std::ranges::count(lines(read_file(box / "ran")), "_sound") == 5);

  const auto printed = [&](const std::string& format) {
    return box.sh("flagcost report tests.db --format " + format).exits(1).out;
  };
  CHECK_THAT(printed("table"),
             Contains("a+ <copy> fails under fortify-3: buffer overflow detected") &&
                 Contains("t.c:8: return strcmp(strcpy(copy, name), name);") &&
                 Contains("> check (t.c:8)"));
  CHECK_THAT(printed("markdown"),
             Contains("t.c:8: return strcmp") && !Contains((box / "").string()));
  CHECK_THAT(printed("html"), Contains("a+ &lt;copy&gt; fails") && !Contains("<copy>"));
  const Strings brief = lines(printed("brief"));
  CHECK(brief.size() <= 24);
  CHECK(std::ranges::max(brief, {}, &std::string::size).size() <= 72);
  CHECK_THAT(join(brief, " "), Contains("t.c:8") && Contains("openssf~fortify-3"));
  box.write("junit.xml", printed("junit"));
  CHECK(box.sh(R"(python3 -c 'import xml.etree.ElementTree as x
for suite in x.parse("junit.xml").getroot():
    print(suite.get("name"), suite.get("failures"), suite.get("skipped"), [c.get("name") for c in suite if c.find("failure") is not None])')")
            .exits(0)
            .out == "bugs.baseline 0 1 []\nbugs.openssf 1 2 ['a+ <copy>']\n");
  CHECK_THAT(box.sh("flagcost report tests.db --format csv").exits(2).err,
             Contains("no format 'csv'"));
}

TEST_CASE("Meson's tests are read by name") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/meson.build",
            "project('t', 'c', default_options: ['optimization=2'])\nt = executable('t', 't.c')\n"
            "test('sound', t, args: '_sound')\ntest('copy', t, args: '_copy')\n"
            "test('known', t, args: '_wrong', should_fail: true)\n");
  const Json variant =
      test_bugs(box, "meson setup o && ninja -C o", "meson test -C o", "-v fortify-3")
          .exits(1)
          .json()
          .at("variants")
          .at("fortify-3");
  REQUIRE(variant.at("failures").size() == 1);
  CHECK_THAT(failures_in(variant).front(), Catch::EndsWith("copy fortify-3 t.c:8"));
  CHECK((variant.at("harness") == "Meson" && variant.at("passed") == 2));
}

TEST_CASE("Automake's tests are read by name, in all folders") {
  const std::string options = GENERATE("", "serial-tests");
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/configure.ac",
            fmt::format("AC_INIT([t], [1])\nAM_INIT_AUTOMAKE([foreign no-dependencies "
                        "{}])\nAC_SUBST([CC], [cc])\n"
                        "AC_CONFIG_FILES([Makefile a/Makefile b/Makefile])\nAC_OUTPUT\n",
                        options));
  box.write("bugs/Makefile.am", "SUBDIRS = a b\n");
  box.write("bugs/a/Makefile.am", "TESTS = copy.sh\n");
  box.write("bugs/b/Makefile.am", "TESTS = later.sh\n");
  box.write("bugs/a/copy.sh", "#!/bin/sh\nexec ../t _copy\n");
  box.write("bugs/b/later.sh", "#!/bin/sh\nexec ../t _sound\n");
  box.sh("cd bugs && chmod +x */*.sh && autoreconf -i").exits(0);
  const Json variant =
      test_bugs(box, "./configure && cc -O2 t.c -o t", "make check", "-v fortify-3")
          .exits(1)
          .json()
          .at("variants")
          .at("fortify-3");
  CHECK(failures_in(variant) == Strings{"copy.sh fortify-3 t.c:8"});
  CHECK((variant.at("harness") == "Automake" && variant.at("passed") == 1));
}

TEST_CASE(
    "a crash in a program that speaks TAP is the next test's, though its output was not flushed") {
  const Sandbox box;
  box.write("bugs/t.c", std::string(copying_source) + R"(int main(void) {
  const char* names[] = {"first", "second", "copy", "last"};
  puts("1..4");
  for (int i = 0; i < 4; ++i) printf("%sok %d - %s\n", check(names[i]) ? "not " : "", i + 1, names[i]);
})");
  const std::string build = "cc -O2 -DOWN_MAIN t.c -o t";
  const Json variant =
      test_bugs(box, build, "./t", "-v fortify-3").exits(1).json().at("variants").at("fortify-3");
  CHECK(failures_in(variant) == Strings{"copy fortify-3 t.c:8"});
  CHECK(variant.at("not_run") == Json{"last"});
  CHECK(failures_in(test_bugs(box, build, "prove --exec env ./t", "-v fortify-3")
                        .exits(1)
                        .json()
                        .at("variants")
                        .at("fortify-3")) == Strings{"./t fortify-3 t.c:8"});
}

TEST_CASE("JUnit XML is read from a file that the command writes, whatever its status") {
  const Sandbox box;
  box.write("bugs/t.c", copying_source);
  box.write("bugs/stale.xml", R"(<testsuite><testcase name="stale"/></testsuite>)");
  box.write("bugs/run.sh", R"(echo '<testsuite>' >report.xml
for name in sound copy; do
  echo "<testcase classname='c' name='_$name'>$(./t _$name || echo '<failure/>')</testcase>" >>report.xml
done
echo '</testsuite>' >>report.xml)");
  const Json variant = test_bugs(box, "cc -O2 t.c -o t", "sh run.sh", "-v fortify-3")
                           .exits(1)
                           .json()
                           .at("variants")
                           .at("fortify-3");
  CHECK(failures_in(variant) == Strings{"_copy fortify-3 t.c:8"});
  CHECK(variant.at("passed") == 1);
}

TEST_CASE("a package's tests run apart from its build, with or without dh") {
  const Sandbox box;
  for (const std::string name : {"modern", "plain", "testless"}) {
    box.write(name + "/t.c", copying_source);
    box.write(name + "/Makefile", "t: t.c\n\tcc -O2 t.c -o t\nclean:\n\trm -f t\n");
    box.write(name + "/debian/changelog",
              name + " (1) unstable; urgency=low\n\n  * Made for a test.\n\n -- Test "
                     "<test@example.invalid>  Mon, 01 Jan 2024 00:00:00 +0000\n");
    box.write(name + "/debian/control",
              fmt::format(
                  "Source: {0}\nMaintainer: Test <test@example.invalid>\nRules-Requires-Root: no\n"
                  "Build-Depends: debhelper-compat (= 13)\n\nPackage: {0}\nArchitecture: "
                  "any\nDescription: made for a test\n",
                  name));
    // Packaging is most of the time of such a build, so these rules leave it short.
    const std::string package = "\tdh_gencontrol\n\tdh_builddeb\n";
    const std::string rules =
        name == "plain"
            ? "clean:\n\tmake clean\nbuild-arch:\n\tmake\n\t$(if $(filter "
              "nocheck,$(DEB_BUILD_OPTIONS)),,./t _copy)\nbinary-arch: build-arch\n"
            : fmt::format(
                  "export WHAT = _copy\nclean build-arch:\n\tdh $@\n{}binary-arch: build-arch\n",
                  name == "modern" ? "override_dh_auto_test:\n\t./t $$WHAT\n" : "");
    box.write(name + "/debian/rules", fmt::format("#!/usr/bin/make -f\n{}{}", rules, package));
    box.sh("chmod +x " + name + "/debian/rules").exits(0);
  }
  const Json workloads = test_with(box, "--deb ./modern,./plain --deb ./testless -v fortify-3")
                             .exits(3)
                             .json()
                             .at("workloads");
  for (const std::string name : {"modern", "plain"}) {
    const Json& variant = workloads.at(name).at("variants").at("fortify-3");
    CHECK(variant.at("status") == "test-failed");
    CHECK(failures_in(variant) == Strings{"./tests-of-debian-rules fortify-3 t.c:8"});
  }
  CHECK(workloads.at("testless").at("variants").at("fortify-3").at("status") == "untested");
}

} // namespace flagcost::test
