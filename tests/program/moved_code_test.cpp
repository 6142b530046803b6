// Layouts, which are linked again from what a build linked.
#include "program/sandbox.hpp"

#include <csignal>
#include <set>

namespace flagcost::test {
namespace {

// Each run logs where `first` lies in its page, and how far from it `second` lies.
void write_project(const Sandbox& box) {
  fs::remove(box / "app/app.c");
  box.write("app/main.c", R"(#include <stdio.h>
    #include <stdlib.h>
    long first(void), second(void);
    int main(void) {
      FILE* log = fopen(getenv("LOG"), "a");
      fprintf(log, "%ld %ld\n", first() % 4096, second() - first());
      return puts("done") < 0;
    })");
  box.write("app/first.c", R"(volatile int tag = TAG;
    __attribute__((noinline)) long first(void) { return (long)first + tag * 0; })");
  box.write("app/second.c", "__attribute__((noinline)) long second(void) { return (long)second; }");
}

const std::string variants = "-v baseline=-DTAG=1 -v b=-DTAG=2 ";

Reply run_project(const Sandbox& box, const std::string& build, const std::string& run,
                  const std::string& more = "") {
  return box.sh(fmt::format(
      "LOG=$SANDBOX/log flagcost run --cache cache --format json --runs 4 --method alternate "
      "--src app {} --build '{}' --run '{}' {}",
      variants, build, run, more));
}

struct Places {
  std::set<long> in_cache_line;
  std::set<long> distances;
};

// Of the eight measured runs, which come last but for one that may be sampled.
Places places_in(const Sandbox& box) {
  Places places;
  for (const std::string& line : lines(box.sh("tail -n 9 log").out)) {
    places.in_cache_line.insert(std::stol(line) % 64);
    places.distances.insert(std::stol(split(line, ' ').at(1)));
  }
  return places;
}

} // namespace

TEST_CASE("code is moved however the build links it") {
  const auto [build, has_objects_apart] = GENERATE(table<std::string, bool>({
      {"cc -O2 main.c first.c second.c -o app -Wl,--gc-sections,--fatal-warnings,-Map=map", true},
      {"cc -O2 -c *.c; ar rc libx.a first.o second.o; cc main.o -L. -lx -o app; rm *.o *.a", true},
      {"cc -O2 -c *.c; mkdir o; ar rcT o/libx.a first.o second.o; cc main.o o/libx.a -o app", true},
      {"cc -O2 -g *.c -fuse-ld=lld -o built; install -s built app", true},
      {"cc -O2 -ffunction-sections *.c -fuse-ld=gold -static -o app", true},
      {"cc -O2 *.c -fuse-ld=gold -o app", true},
      {"cc -O2 *.c -fuse-ld=mold -no-pie -o app", true},
      {R"(echo "{ global: *; };" >v; cc -O2 -fPIC -shared first.c second.c -Wl,--version-script=v -o libx.so; cc main.c -L. -lx -Wl,-rpath,/none/yet -o app; mkdir lib; mv libx.so lib; rm v; patchelf --set-rpath \$ORIGIN/lib app)",
       true},
      {"cc -O2 -flto -c *.c; gcc-ar rc libx.a first.o second.o; cc -O2 -flto main.o libx.a -o app",
       false},
  }));
  INFO(build);
  const Sandbox box;
  write_project(box);
  const Reply reply = run_project(box, build, "./app");
  INFO(reply.json().at("notes"));
  CHECK(reply.exits(0).cell("b").at("layouts") == 4);
  CHECK_THAT(reply.out, !Contains("could not be moved") && !Contains("two binaries"));
  const Places places = places_in(box);
  CHECK(places.in_cache_line.size() >= 2);
  CHECK((places.distances.size() > 1) == has_objects_apart);
}

TEST_CASE("clang's link-time optimisation is not repeated for a layout") {
  const std::string flags = GENERATE("-flto -fuse-ld=lld", "-flto=thin -fuse-ld=lld", "-flto");
  INFO(flags);
  const Sandbox box;
  write_project(box);
  const Reply reply = run_project(box, "cc -O2 *.c -o app " + flags, "./app", "--cc clang-19");
  INFO(reply.json().at("notes"));
  CHECK(reply.exits(0).cell("b").at("layouts") == 4);
  CHECK(places_in(box).in_cache_line.size() >= 2);
}

TEST_CASE("a set of layouts gives each object every place in a cache line") {
  const Sandbox box;
  write_project(box);
  run_project(box, "cc -O2 -fno-reorder-functions main.c first.c second.c -o app", "./app")
      .exits(0);
  CHECK(places_in(box).in_cache_line == std::set<long>{0, 16, 32, 48});
}

TEST_CASE("a layout has the protection of the program that was audited") {
  const Sandbox box;
  write_project(box);
  run_project(box,
              "cc -O2 -fcf-protection -nostartfiles -e main -shared -fPIC first.c second.c "
              "-Wl,-z,now -o libx.so; "
              "cc main.c ./libx.so -o app",
              "./app")
      .exits(0);
  const auto audit_of = [&](const std::string& file) {
    const Json found =
        box.sh("flagcost audit --format json " + file).json().at("files").at(0).at("mitigations");
    return join(transformed(found,
                            [](const Json& one) {
                              return one.at("verdict").dump() + one.at("protected").dump();
                            }),
                " ");
  };
  const std::string folder(trim(box.sh("dirname $(ls -d cache/builds/*/layouts | head -n 1)").out));
  for (const std::string name : {"libx.so", "app"}) {
    const std::string original = fmt::format("{}/tree/{}", folder, name);
    CHECK_THAT(audit_of(original), Contains("full"));
    CHECK(audit_of(fmt::format("{}/layouts/$(sha256sum <{} | cut -c-64)/3", folder, original)) ==
          audit_of(original));
  }
}

TEST_CASE("code that cannot be moved is measured as it was built, and the report says so") {
  const auto [build, run, reason] = GENERATE(table<std::string, std::string, std::string>({
      {"cc -O2 *.c -o built; echo other >data; objcopy --update-section .rodata=data built app; cp "
       "built fine",
       "./fine; ./app || true", "changed it afterwards"},
      {"cc -O2 *.c -o app; echo payload >data; objcopy --add-section .mine=data app",
       "./app; grep -c payload app", "fails when it is linked again"},
      {"cc -O2 *.c -o app; echo payload >>app", "./app", "has appended data"},
      {R"(echo "__attribute__((constructor)) void f() { open(\"/proc/self/exe\", 0); }" >f.c; cc -O2 -include fcntl.h *.c -o app)",
       "./app", "reads its own file"},
      {R"sh(echo "ASSERT(SIZEOF(.text) < 600, \"large\");" >limit.ld; cc -O2 *.c limit.ld -o app)sh",
       "./app", "cannot be linked with gaps"},
      {"cc -O2 *.c -o app", "./app; touch app", "the run changes it"},
  }));
  INFO(build);
  const Sandbox box;
  write_project(box);
  const Reply reply = run_project(box, build, run);
  CHECK(reply.exits(0).cell("b").at("n") == 4);
  CHECK_THAT(reply.out, Contains("could not be moved") && Contains(reason));
  if (!contains(build, "fine")) {
    CHECK(reply.cell("b").at("layouts") == 1);
    CHECK_THAT(reply.out, Contains("compares these two binaries"));
  }
}

TEST_CASE("linking a layout writes no file of the user's") {
  const Sandbox box;
  write_project(box);
  fs::create_directory(box / "maps");
  run_project(box,
              "cc -O2 *.c -o app -Wl,-Map=$SANDBOX/maps/,--dependency-file=$SANDBOX/maps/inputs",
              "./app")
      .exits(0);
  CHECK(box.sh("ls maps; grep -c lead.o maps/inputs").out == "app.map\ninputs\n0\n");
}

TEST_CASE("one layout, and ready builds, are measured exactly as they were linked") {
  const Sandbox box;
  write_project(box);
  const Reply built = run_project(box, "cc -O2 *.c -o app", "./app", "--layouts 1");
  CHECK(built.exits(0).cell("b").at("layouts") == 1);
  CHECK(box.sh("sort -u log | wc -l").out == "1\n");
  box.sh("mkdir a b; echo 'int main(void) { return 0; }' >e.c; cc e.c -o a/app; cc -O2 e.c -o "
         "b/app")
      .exits(0);
  const Reply ready = box.run("--prebuilt a=a --prebuilt b=b --run ./app");
  CHECK(ready.exits(0).cell("b").at("layouts") == 1);
  CHECK_THAT(ready.out, Contains("compares these two binaries") && !Contains("--layouts"));
}

TEST_CASE("a build is reused after flagcost was killed with a layout in its place") {
  const Sandbox box;
  const std::string study =
      R"(--src app --build 'cc app.c -o app' --run ./app -v baseline -v b=-DTAG=2 )";
  const std::string hashes = "sha256sum cache/builds/*/tree/app";
  box.run(study).exits(0);
  const std::string before = box.sh(hashes).out;
  const Background killed(box, study + "--runs 100000 -o killed.db");
  REQUIRE(eventually(
      [&] { return box.sh("ls cache/builds/*/originals/tree/app | wc -l").out == "2\n"; }));
  killed.send(SIGKILL);
  killed.exit_status();
  CHECK(box.sh(hashes).out != before);
  CHECK_THAT(box.run(study).exits(0).err, Contains("2 from the cache"));
  CHECK(box.sh(hashes).out == before);
}

} // namespace flagcost::test
