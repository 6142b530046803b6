// Sets of flags where they meet a project's own: none, PIE, -fhardened and -z nodlopen.
#include "program/sandbox.hpp"

namespace flagcost::test {
namespace {

constexpr std::string_view buffer_source = R"(#include <stdio.h>
int main(int argc, char** argv) {
  char text[64];
  snprintf(text, sizeof text, "%d", argc);
  return printf("%s %d\n", text, !argv) < 0;
})";

// A stand-in for gcc 14, under which the parts of -fhardened come first, so that other flags win.
// scripts/check current-gcc makes the same checks with the real one.
constexpr std::string_view hardening_compiler = R"(#!/bin/sh
parts=
for word; do
  shift
  if [ "$word" = -fhardened ]; then
    parts="-fstack-protector-strong -fstack-clash-protection -fcf-protection -D_FORTIFY_SOURCE=3 -Wl,-z,now"
  else
    set -- "$@" "$word"
  fi
done
exec /usr/bin/gcc $parts "$@"
)";

constexpr std::string_view host_source = R"(#include <dlfcn.h>
#include <stdio.h>
int linked(void);
int main(int argc, char** argv) {
  if (argc > 1 && !dlopen("./plug-in.so", RTLD_NOW) && *argv[1] != 'i') {
    return *argv[1] == 'q' ? 1 : fprintf(stderr, "%s\n", dlerror());
  }
  return printf("%d\n", linked()) < 0;
})";

// The report as text, with each run of white space as one space.
std::string report_of(const Sandbox& box, const std::string& file) {
  return box.sh("flagcost report " + file + " | tr -s ' \n' ' '").out;
}

} // namespace

TEST_CASE("a study says how many more calls FORTIFY checks at level 3") {
  const Sandbox box;
  box.write("app/app.c", R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char** argv) {
  char fixed[4096];
  char* sized = malloc(4096 * (size_t)argc);
  strcpy(fixed, argv[0]);
  strcpy(sized, argv[argc - 1]);
  return puts(strcmp(fixed, sized) ? "differ" : "equal") < 0;
})");
  box.run("--src app --build 'cc -O2 app.c -o app' --run ./app -o r.db -v baseline -v fortify-2 "
          "-v fortify-3")
      .exits(0);
  CHECK_THAT(report_of(box, "r.db"),
             Contains("FORTIFY checks 2 calls at level 3, against 1 under fortify-2: +100%"));
}

TEST_CASE("none turns a project's hardening off, and the report says what each column keeps") {
  const Sandbox box;
  box.write("app/app.c", buffer_source);
  box.run("--src app --build 'cc -O2 -fstack-protector-strong -D_FORTIFY_SOURCE=2 app.c "
          "-Wl,-z,now -o app' --run ./app -o r.db -v none -v baseline -v stack-strong "
          "-v stack-strong+none")
      .exits(0);
  const std::string report = report_of(box, "r.db");
  CHECK_THAT(report, Contains("baseline the project's own hardening: -D_FORTIFY_SOURCE=2 "
                              "-fstack-protector-strong -Wl,-z,now"));
  CHECK_THAT(report, Contains("stack-strong: the compiler or the project gives it pie, fortify, "
                              "relro, bind-now, which none turns off"));
  CHECK_THAT(report, !Contains("stack-strong+none: the compiler") && !Contains("still has"));

  box.write("app/app.c", "#define _FORTIFY_SOURCE 2\n" + std::string(buffer_source));
  box.project("-v none -o s.db").exits(0);
  CHECK_THAT(report_of(box, "s.db"), Contains("none: it still has fortify,"));
}

TEST_CASE("pie and no-pie leave a static program static") {
  const std::string kind = GENERATE("-static", "-static-pie");
  const Reply reply =
      Sandbox()
          .run(fmt::format("--src app --build 'cc -O2 {} app.c -o app && ! readelf -d app | grep "
                           "NEEDED' --run ./app -v no-pie -v pie",
                           kind))
          .exits(0);
  CHECK(reply.cell("pie").at("audit") == "full");
}

TEST_CASE("a variant that is to turn a mitigation off, and does not, gets no number") {
  const Sandbox box;
  box.write("v.toml", "[variant.fixed]\nflags = '-DTAG=1'\nturns_off = ['pie']\n");
  check_failed(box.project("-v v.toml").exits(3).cell("fixed"), "not-applied", "still has pie");
}

TEST_CASE("a build with -fhardened is audited, and not applied if other flags take parts away") {
  const Sandbox box;
  box.write("app/app.c", buffer_source);
  box.write("app/other.c", "int other;");
  box.write("bin/new-gcc", hardening_compiler);
  box.sh("chmod +x bin/new-gcc").exits(0);
  const auto run = [&](const std::string& study, const std::string& build) {
    return box.project(study + " --cc $PWD/bin/new-gcc -v mine=-fhardened", build);
  };
  const Json whole = run("", "cc -O2 -D_FORTIFY_SOURCE=2 app.c -o app").exits(0).json();
  const Json& found = whole.at("workloads").at(0).at("builds").at("mine").at("mitigations");
  for (const auto* name : {"stack-protector", "fortify", "ibt", "pie", "bind-now"}) {
    CHECK(found.at(name).at("verdict") == "full");
  }
  check_failed(run("lvi", "cc app.c -o app").exits(3).cell("mine"), "not-applied",
               "-fcf-protection=full to -fcf-protection=none");
  // No audit could see this loss.
  check_failed(run("", "cc -O2 -ftrivial-auto-var-init=pattern app.c -o app").exits(3).cell("mine"),
               "not-applied", "-ftrivial-auto-var-init=pattern");
  run("-o r.db", "cc -c other.c; cc -O2 -c other.c; cc -O2 app.c -o app").exits(0);
  CHECK_THAT(report_of(box, "r.db"),
             Contains("in 1 of 3 compilations lost _FORTIFY_SOURCE to the lack of optimisation"));
}

TEST_CASE("a plug-in that openssf keeps from loading is blamed on -z nodlopen") {
  const Sandbox box;
  box.write("app/app.c", host_source);
  box.write("app/lib.c", "int linked(void) { return 7; }");
  const std::string build =
      "cc -O2 -shared -fPIC lib.c -o liblinked.so; cp liblinked.so plug-in.so; "
      "cc -O2 app.c -L. -llinked -Wl,-rpath,$PWD -o app";
  // The program tells of the failure, quits without a word, or ignores it.
  for (const std::string mode : {"tell", "quit", "ignore"}) {
    const Reply reply = box.project("-v openssf -v openssf~nodlopen", build, "./app " + mode);
    check_failed(reply.exits(3).cell("openssf"), "run-failed",
                 "that comes from -Wl,-z,nodlopen, which -v 'openssf~nodlopen' leaves out");
    CHECK_THAT(
        reply.cell("openssf").at("reason"),
        Contains("plug-in.so cannot be dlopen()ed, as it is linked with -z nodlopen (app.c:"));
    CHECK(reply.cell("openssf~nodlopen").at("status") == "ok");
  }
  box.project("-v openssf", build, "./app").exits(0);
  box.project("-v openssf", build, "LD_PRELOAD=./plug-in.so ./app").exits(0);
  check_failed(box.project("-v openssf", build + "; ./app tell").exits(3).cell("openssf"),
               "build-failed", "that comes from -Wl,-z,nodlopen");
}

} // namespace flagcost::test
