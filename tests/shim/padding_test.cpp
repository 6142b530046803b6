#include "shim/build.hpp"

#include <set>

using namespace flagcost;
using namespace flagcost::test;

namespace {

// The addresses of cold, main, first and second.
std::vector<long> addresses(const std::string& linker, std::uint64_t seed) {
  auto settings = settings_for("gcc", {"-O2"});
  settings.link_flags = {"-fuse-ld=" + linker, "-Wl,--gc-sections", "-Wl,--fatal-warnings"};
  settings.layout_seed = seed;
  const ShimBuild build(settings);
  build.write("a.c", "int first(void), second(void), cold(void);\n"
                     "int main(void) { return first() + second() + cold(); }\n");
  build.write("b.c", "int first(void) { return 1; }\n"
                     "__attribute__((cold)) int cold(void) { return -3; }\n");
  build.write("c.c", "int second(void) { return 2; }\n");
  build.run("cc -c b.c c.c; ar rc libc2.a c.o; cc a.c b.o -L. -lc2; ./a.out");
  CHECK_THAT(build.run("readelf -lW a.out | grep GNU_STACK").out, Catch::Contains(" RW "));
  std::vector<long> found;
  for (const std::string name : {"cold", "main", "first", "second"}) {
    found.push_back(std::stol(build.run("nm a.out | grep ' " + name + "$'").out, nullptr, 16));
  }
  return found;
}

} // namespace

TEST_CASE("padding moves all code, by the seed alone") {
  const std::string linker = GENERATE("bfd", "lld");
  const auto plain = addresses(linker, 0);
  const auto one = addresses(linker, 1);
  const auto two = addresses(linker, 2);
  CHECK(addresses(linker, 1) == one);
  for (std::size_t i = 0; i < plain.size(); ++i) {
    CHECK(std::set{plain[i], one[i], two[i]}.size() == 3);
  }
  CHECK(one[3] - one[2] != two[3] - two[2]);
}

TEST_CASE("padding neither adds nor drops the CET note") {
  const std::string linker = GENERATE("bfd", "lld");
  auto settings = settings_for("gcc");
  settings.layout_seed = 3;
  const ShimBuild build(settings);
  build.write("a.c", "void f(void) {}\n");
  const auto notes = [&](const std::string& protection) {
    return build
        .run("cc -shared -nostdlib a.c -fuse-ld=" + linker + " -fcf-protection=" + protection +
             "; readelf -n a.out")
        .out;
  };
  CHECK_THAT(notes("full"), Catch::Contains("IBT, SHSTK"));
  CHECK_THAT(notes("none"), !Catch::Contains("IBT") && !Catch::Contains("SHSTK"));
}

TEST_CASE("padding suits links with many inputs and loose linker values") {
  auto settings = settings_for("gcc");
  settings.layout_seed = 4;
  const ShimBuild build(settings);
  build.write("a.c", "static int unused;\n");
  CHECK_THAT(build
                 .run("cc -c a.c; cc -shared -Wl,-soname libname.so $(yes a.o | head -70);"
                      "readelf -d a.out")
                 .out,
             Catch::Contains("[libname.so]"));
}
