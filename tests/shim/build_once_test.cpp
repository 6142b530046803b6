#include "shim/build.hpp"

using namespace flagcost;
using namespace flagcost::test;
using Reuse = shim::Invocation::Reuse;

namespace {

constexpr const char* load_fence_flag = "-Wa,-mlfence-after-load=yes";

shim::Settings sharing(shim::Settings settings, const TemporaryFolder& folder,
                       const Strings& more_flags = {}) {
  settings.share_folder = folder / "share";
  settings.slots_folder = folder / "slots";
  append(settings.compile_flags, more_flags);
  return settings;
}

// A build without a share folder in its settings is the reference, which runs every command
// directly. Compilers ignore this value of the variable, but the shim takes it for an obstacle.
std::string direct_unless_sharing(const shim::Settings& settings) {
  return settings.share_folder.empty() ? "export GCC_COMPARE_DEBUG=0; " : "";
}

struct Products {
  Strings objects;
  Strings texts; // dependency files, then the diagnostics
  std::vector<Reuse> reuse;
};

Products compile_samples(const shim::Settings& settings) {
  const ShimBuild build(settings, "büild x");
  build.write("inc/a.h",
              "#warning from the header\nstatic inline int get(int* p) { return *p; }\n");
  build.write("a.c", "#include \"a.h\"\nconst char* file = __FILE__;\n"
                     "int f(int* p) { int unused; return get(p); }\n");
  build.write("b.cc", "#include <stddef.h>\nnamespace { struct A { ~A(); }; A::~A() {} A a; }\n"
                      "template <class T> T twice(T* p) { if (!p) throw 1; return *p + *p; }\n"
                      "size_t g(size_t* p) { return twice(p); }\n");
  build.write("data.c", "int table[] = {1, 2};\n");
  build.write("empty.c", "");
  const Captured result =
      build.run(direct_unless_sharing(settings) +
                "mkdir out; cc -Wall -I\"$PWD/inc\" -MMD -MP -c \"$PWD/a.c\" -o 'out/a$.x.o';"
                "c++ -std=c++11 -MD -MT target -MF b.dep -o b.o -c b.cc;"
                "cc -MD -c data.c; cc -c -x c empty.c");
  Products products;
  for (const char* file : {"out/a$.x.o", "b.o", "data.o", "empty.o"}) {
    products.objects.push_back(build.read(file));
  }
  const std::string root = build.folder().parent_path().parent_path();
  for (const auto& text :
       {build.read("out/a$.x.d"), build.read("b.dep"), build.read("data.d"), result.err}) {
    products.texts.push_back(replace_all(text, root, "ROOT"));
  }
  CHECK(build.unshared().size() == (settings.share_folder.empty() ? 4 : 0));
  for (const auto& invocation : build.log()) {
    products.reuse.push_back(invocation.reuse);
  }
  return products;
}

void check_same(const Products& shared, const Products& direct, Reuse reuse) {
  for (std::size_t i = 0; i < direct.objects.size(); ++i) {
    INFO("object " << i);
    CHECK((shared.objects[i] == direct.objects[i]));
  }
  CHECK(shared.texts == direct.texts);
  CHECK(shared.reuse == std::vector(direct.objects.size(), reuse));
}

} // namespace

TEST_CASE("shared assembly gives what a direct build gives") {
  const std::string family = GENERATE("gcc", "clang");
  const std::string debug = GENERATE("-g0", "-g", "-gdwarf-4");
  INFO(family << " " << debug);
  auto plain = settings_for(family, {"-O2", debug});
  if (family == "clang") {
    plain.compile_flags.emplace_back("-fno-integrated-as");
  }
  auto fenced = plain;
  fenced.compile_flags.emplace_back(load_fence_flag);
  const Products direct_plain = compile_samples(plain);
  const Products direct_fenced = compile_samples(fenced);
  REQUIRE((direct_plain.objects[0] != direct_fenced.objects[0]));
  REQUIRE_THAT(direct_plain.texts.back(), Catch::Contains("from the header"));

  const TemporaryFolder folder;
  check_same(compile_samples(sharing(plain, folder)), direct_plain, Reuse::none);
  check_same(compile_samples(sharing(fenced, folder)), direct_fenced, Reuse::assembly);
  fenced.link_flags = {"-Wl,-z,now"};
  check_same(compile_samples(sharing(fenced, folder)), direct_fenced, Reuse::object);
}

TEST_CASE("the integrated assembler shares objects only") {
  const auto settings = settings_for("clang", {"-O2", "-mretpoline", GENERATE("-g0", "-g")});
  const Products direct = compile_samples(settings);
  const TemporaryFolder folder;
  check_same(compile_samples(sharing(settings, folder)), direct, Reuse::none);
  check_same(compile_samples(sharing(settings, folder)), direct, Reuse::object);
  CHECK(compile_samples(sharing(settings, folder, {"-Wa,--noexecstack"})).reuse[0] == Reuse::none);
}

TEST_CASE("compilations that differ are not shared") {
  const TemporaryFolder folder;
  const auto reuse = [&](const Strings& flags, const std::string& header) {
    const ShimBuild build(sharing(settings_for("gcc"), folder, flags), "build");
    build.write("config.h", replace_all(header, "HERE", build.folder().string()));
    build.write("a.c", "#include \"config.h\"\n");
    build.run("cc -c a.c");
    return build.log().at(0).reuse;
  };
  CHECK(reuse({}, "int a = 1;") == Reuse::none);
  CHECK(reuse({}, "int a = 1;") == Reuse::object);
  CHECK(reuse({}, "int a = 2;") == Reuse::none);
  CHECK(reuse({}, "int a   = 1;") == Reuse::none);
  CHECK(reuse({"-fstack-protector-all"}, "int a = 1;") == Reuse::none);
  for (int round = 0; round < 2; ++round) {
    CHECK(reuse({}, "char a[] = \"HERE\";") == Reuse::none);
  }
}

TEST_CASE("a compilation is shared only if every file that it asked for is the same") {
  const TemporaryFolder folder;
  const auto settings = sharing(settings_for(GENERATE("gcc", "clang")), folder);
  write_file(folder / "late/value.h", "#define VALUE 1\n");
  // Returns what the program prints, with a plus if its object is reused.
  const auto result = [&](const std::string& before) {
    const ShimBuild build(settings, "build");
    build.write("a.c", "#include <value.h>\n#include \"config.h\"\nint printf(const char*, ...);\n"
                       "#if __has_include(\"extra.h\")\n#define EXTRA 10\n#else\n"
                       "#define EXTRA 0\n#endif\n"
                       "int main(void) { printf(\"%d\", VALUE + EXTRA); }\n");
    const std::string printed =
        build
            .run(fmt::format("echo \"#define UNUSED \\\"$PWD\\\"\" >config.h; {}\n"
                             "cc -c -Iearly -idirafter '{}' a.c; cc a.o; ./a.out",
                             before, (folder / "late").string()))
            .out;
    return printed + (build.log().at(build.log().size() - 2).reuse == Reuse::object ? "+" : "");
  };
  CHECK(result("") == "1");
  CHECK(result("") == "1+");
  CHECK(result("mkdir early; echo '#define VALUE 2' >early/value.h") == "2");
  CHECK(result("touch extra.h") == "11");
  CHECK(result("mkdir env; echo '#define VALUE 3' >env/value.h; export C_INCLUDE_PATH=env") == "3");
  CHECK(result("touch extra.h") == "11+");
  write_file(folder / "late/value.h", "#define VALUE 4\n");
  CHECK(result("") == "4");
}

TEST_CASE("a compiler whose lookups are not seen runs directly, and once") {
  const TemporaryFolder folder;
  auto settings = sharing(settings_for("gcc"), folder);
  write_file(folder / "gcc",
             fmt::format("#!/bin/sh\nunset LD_PRELOAD; echo >>calls; exec {} \"$@\"\n",
                         settings.c_compiler.string()));
  fs::permissions(settings.c_compiler = folder / "gcc", fs::perms::owner_all);
  const ShimBuild build(settings, "build");
  build.run("echo 'int a;' >a.c; cc -c a.c; rm calls; cc -c a.c");
  CHECK_THAT(build.unshared().at(1), Catch::StartsWith("unseen-inputs: "));
  CHECK(build.read("calls") == "\n");
}

TEST_CASE("doubtful compilations run directly, with a named reason") {
  const TemporaryFolder folder;
  const ShimBuild build(sharing(settings_for("gcc"), folder), "build");
  build.write("a.c", "int a;\n");
  build.write("b.c", "__asm__(\".incbin \\\"a.c\\\"\");\n");
  build.write("c.c", "#include \"c.h\"\n");
  build.write("c.h", "int c;\n");
  build.write("d.c", "char d[] = HERE;\n");
  build.write("e.c", "int letter(void) { return HERE[8]; }\n");
  for (const auto& [arguments, obstacle] : std::vector<std::pair<std::string, std::string>>{
           {"a.c -flto", "lto"},
           {"a.c --coverage", "profile-data"},
           {"a.c -g -gsplit-dwarf", "side-output"},
           {"a.c -save-temps", "side-output"},
           {"a.c -g3", "macro-debug-info"},
           {"a.c -frecord-gcc-switches", "recorded-command"},
           {"a.c -fverbose-asm", "unknown-option"},
           {"a.c -Wa,-al=listing", "unknown-option"},
           {"a.c -Wp,-MD,deps", "unknown-option"},
           {"a.c -o /dev/null", "special-output"},
           {"a.c c.c", "not-one-object"},
           {"-x c - <a.c", "standard-input"},
           {"b.c", "assembler-include"},
           {"c.h", "not-c-or-cxx"},
           {"a.c -include c.h", "precompiled-header"},
           {R"(e.c -O2 -DHERE="\"$PWD\"")", "build-folder-in-output"},
           {R"(d.c -DHERE="\"$PWD\"")", "build-folder-in-output"}}) {
    build.run("cc -c " + arguments);
    REQUIRE(build.unshared().size() == build.log().size());
    CHECK_THAT(build.unshared().back(), Catch::StartsWith(obstacle + ": "));
  }
}

TEST_CASE("an error is reported once, as without sharing") {
  const TemporaryFolder folder;
  const auto settings = settings_for("gcc", {"-Wall", "-Werror"});
  const std::string source = GENERATE("int a = ;\n", "#error stop\n", "static int unused;\n");
  const auto errors = [&](const shim::Settings& chosen) {
    const ShimBuild build(chosen);
    build.write("a.c", source);
    const Captured result = build.attempt(direct_unless_sharing(chosen) + "cc -c a.c");
    CHECK_FALSE(result.ok());
    CHECK_FALSE(fs::exists(build.folder() / "a.o"));
    return result.err;
  };
  CHECK(errors(sharing(settings, folder)) == errors(settings));
}

TEST_CASE("concurrent builds with one slot compile each source once") {
  const TemporaryFolder folder;
  const ShimBuild first(sharing(settings_for("gcc"), folder));
  const ShimBuild second(sharing(settings_for("gcc"), folder, {load_fence_flag}));
  const std::string script =
      R"(for i in 1 2 3 4; do echo "int a$i;" >$i.c; cc -c "$PWD/$i.c" & done; wait)";
  Process other(first.command(script));
  second.run(script);
  REQUIRE(succeeded(other.wait()));
  std::map<Reuse, int> counts;
  for (const ShimBuild* build : {&first, &second}) {
    for (const auto& invocation : build->log()) {
      ++counts[invocation.reuse];
    }
  }
  CHECK(counts == std::map<Reuse, int>{{Reuse::none, 4}, {Reuse::assembly, 4}});
}
