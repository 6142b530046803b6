// Things that ordinary projects do in their builds, and that must not keep them from a number.
#include "program/sandbox.hpp"

namespace flagcost::test {
namespace {

Json build_in(const Reply& reply, const std::string& variant) {
  return reply.json().at("workloads").at(0).at("builds").at(variant);
}

std::string note_with(const Reply& reply, const std::string& words) {
  const Strings notes = reply.json().at("notes").get<Strings>();
  return join(filtered(notes, [&](auto& note) { return contains(note, words); }), "\n");
}

// It prints the file `answer`, which lies beside its source.
constexpr std::string_view finds_its_data = R"(#include <filesystem>
#include <fstream>
#include <iostream>
int main() {
  std::ifstream data(std::filesystem::path(__FILE__).parent_path() / "answer");
  int cost = 1;
  data >> cost;
  std::cout << __FILE__ << "\ncost: " << cost << "\n";
})";

const std::string by_printed_cost = R"( --metric 'cost:ms:lower:cost: (\S+)' )";

} // namespace

TEST_CASE("steps for other targets get no flags, and do not count as lacking them") {
  const std::string compiler = GENERATE("gcc", "clang-19");
  const Sandbox box;
  box.write("app/side.c", "int side(int n) { volatile char b[32]; return b[n & 31]; }\n");
  const Reply reply = box.project(
      "-v debian-13 -v unused=-DUNUSED --cc " + compiler,
      "clang-19 -O2 --target=bpfel -c side.c -o filter.o && ar rc filters.a filter.o && "
      "clang-19 -O2 -target wasm32-wasi -c side.c -o web.o && "
      "clang-19 --target=x86_64-w64-mingw32 -c side.c -o windows.o && "
      "aarch64-linux-gnu-gcc -nostdlib -static -e side side.c -o firmware && "
      "aarch64-linux-gnu-gcc -c side.c -o arm.o && ld -r -b binary -z noexecstack web.o -o blob.o "
      "&& "
      "clang-19 -O2 --target=x86_64-linux-gnu app.c blob.o -o app",
      "./app && cksum firmware");
  reply.exits(0);
  CHECK(reply.cell("unused").at("verdict") == "identical");
  CHECK(reply.cell("debian-13").at("layouts") > 1);
  CHECK(build_in(reply, "debian-13").at("programs") == Strings{"app"});
  CHECK(note_with(reply, "did not get the flags").empty());
}

TEST_CASE("__FILE__ leads each program to the data of its own build") {
  const std::string compiler = GENERATE("gcc", "clang-19");
  const Sandbox box;
  box.write("app/app.cc", finds_its_data);
  box.write("app/answer.h", "#ifndef COST\n#define COST 100\n#endif\nCOST\n");
  const std::string build = R"(cc -E -P answer.h >answer && c++ -std=c++17 "$PWD/app.cc" -o app &&
                               cd / && "$BUILD/app" | grep "cost: 1[05]0")";
  const std::string options =
      "-v 'slow=-DCOST=150 -O1' -v unused=-DUNUSED --cc " + compiler + by_printed_cost;
  for (const char* source : {"3 made", "3 from the cache"}) {
    const Reply reply = box.project(options, build, R"(cd / && "$BUILD/app")");
    CHECK_THAT(reply.exits(0).err, Contains(source));
    CHECK(reply.cell("slow").at("slowdown").get<double>() == Approx(1.5));
    CHECK(reply.cell("slow").at("layouts") > 1);
    CHECK(reply.cell("unused").at("verdict") == "identical");
  }
}

TEST_CASE("a run that __FILE__ leads nowhere is refused, with remedies that work") {
  const Sandbox box;
  box.write("app/app.cc", finds_its_data);
  box.write("app/answer", "100");
  const auto study = [&](const std::string& flag, const std::string& option) {
    return box.project(by_printed_cost, R"(c++ -std=c++17 "$PWD/app.cc" -o app )" + flag,
                       R"(python3 -c "import subprocess; subprocess.run([\"./app\"])" + option +
                           ")\"");
  };
  check_failed(study("", "").exits(3).cell("baseline"), "run-failed", "__FILE__");
  CHECK(study("", ", close_fds=False").exits(0).cell("baseline").at("value") == 100);
  CHECK(study("-fmacro-prefix-map=$BUILD=$BUILD", "").exits(0).cell("baseline").at("value") == 100);
}

TEST_CASE("a source on standard input counts as compiled, unless it is a probe") {
  const Sandbox box;
  const Reply piped = box.project("-v stack-all -v return-thunk", "cc -O2 -xc - -o app <app.c");
  CHECK(piped.exits(0).cell("stack-all").at("audit") == "full");
  CHECK(piped.cell("return-thunk").at("audit") == "full");
  const Reply probed =
      box.project("-v stack-all", "cc -xc - -o /dev/null <app.c && /usr/bin/cc app.c -o app");
  check_failed(probed.exits(3).cell("stack-all"), "not-applied", "no compilation got the flags");
}

TEST_CASE("a library that needs no assertion says nothing against the program") {
  const Sandbox box;
  box.write("app/twice.cc", "#include <string>\nint twice(int n) { return 2 * n; }\n"
                            "std::string name(const char* text) { return text; }\n");
  box.write("app/app.cc", "#include <vector>\nint twice(int);\n"
                          "int main(int n, char**) { return std::vector<int>(9)[twice(n)]; }\n");
  const auto audit_with = [&](const std::string& compiler) {
    return box
        .project("-v glibcxx-assertions",
                 compiler + " -O2 -fPIC -c twice.cc && c++ -shared twice.o -o libtwice.so && "
                            "c++ -O2 app.cc ./libtwice.so -o app")
        .exits(0);
  };
  CHECK(audit_with("c++").cell("glibcxx-assertions").at("audit") == "full");
  const Reply bypassed = audit_with("/usr/bin/c++");
  CHECK(bypassed.cell("glibcxx-assertions").at("audit") == "unverifiable");
  CHECK_THAT(note_with(bypassed, "no assertion"), Contains("libtwice.so"));
}

TEST_CASE("only a library that all columns load is called the same in them") {
  const Sandbox box;
  box.sh("mkdir old new && echo 'int part;' >part.c && for file in old/libpart new/libpart "
         "new/libmore; do cc -shared part.c -Wl,-soname,${file#*/}.so -o $file.so; done")
      .exits(0);
  const Reply reply =
      box.project(R"(-v "more=-Wl,$PWD/new/libmore.so,-rpath,$PWD/new")",
                  R"(cc app.c -Wl,--no-as-needed "$SANDBOX/old/libpart.so" -o app && )"
                  R"(patchelf --add-rpath "$SANDBOX/old" app)");
  const std::string same = note_with(reply.exits(0), "same in every column");
  CHECK_THAT(same, Contains("libc.so.6") && !Contains("libmore") && !Contains("libpart"));
  CHECK_THAT(note_with(reply, "only some columns"),
             Contains("libmore.so") && Contains("libpart.so in another copy"));
}

TEST_CASE("a part of the toolchain that is missing is named by its package") {
  const auto [hiding, variant, package] = GENERATE(table<std::string, std::string, std::string>({
      {"-nostdinc++", "libcxx", "libc++-19-dev"},
      {"-resource-dir=/nowhere", "safe-stack", "libclang-rt-19-dev"},
  }));
  const Sandbox box;
  for (const std::string name : {"clang", "clang++"}) {
    box.write("bare/" + name, fmt::format("#!/bin/sh\nexec /usr/bin/{}-19 {} "
                                          "-Qunused-arguments \"$@\"\n",
                                          name, hiding));
  }
  box.sh("chmod +x bare/*").exits(0);
  box.write("app/app.c", "int main(void) { return 0; }\n");
  const Reply reply = box.project(R"(--cc "$PWD/bare/clang" -v )" + variant);
  check_failed(reply.exits(3).cell(variant), "unsupported", "apt-get install " + package);
}

} // namespace flagcost::test
