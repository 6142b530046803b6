#include "audit/audit_folder.hpp"
#include "audit/diff/pairing.hpp"

#include <random>

namespace flagcost::test {
namespace {

const std::string all_flags =
    "-O2 -fstack-protector-strong -D_FORTIFY_SOURCE=2 -fstack-clash-protection "
    "-mindirect-branch=thunk -Wl,-z,relro,-z,now ";

nlohmann::json difference(const AuditFolder& box, const std::string& arguments, int status) {
  return box.flagcost("diff --format json " + arguments).exits(status).json();
}

std::string functions_of(const nlohmann::json& change) {
  Strings names = change.at("functions");
  std::ranges::sort(names);
  return join(names, " ");
}

} // namespace

TEST_CASE(
    "each lost flag is a regression, with its remedy and functions, and a gain the other way") {
  const AuditFolder box;
  box.run("gcc -w -g " + all_flags + "probe.c -o old && strip old -o old.stripped");
  for (const auto& [flag, lost, remedy, functions] : std::vector<std::array<std::string, 4>>{
           {"-fno-stack-protector", "stack-protector", "-fstack-protector-strong",
            "copy_text large_frame main variable_frame"},
           {"-U_FORTIFY_SOURCE", "fortify fortify-1", "_FORTIFY_SOURCE", "copy_text main"},
           {"-fno-stack-clash-protection", "stack-clash", "-fstack-clash-protection",
            "large_frame variable_frame"},
           {"-mindirect-branch=keep", "retpoline", "-mindirect-branch=thunk",
            "select_case tail_call through_memory through_register"},
           {"-no-pie", "pie", "-pie", ""},
           {"-Wl,-z,lazy", "bind-now", "-z,now", ""},
           {"-Wl,-z,execstack", "nx-stack", "execstack", ""},
           {"-Wl,-rpath,/tmp", "safe-rpath", "-rpath", "/tmp"}}) {
    INFO(flag);
    box.run(
        fmt::format("gcc -w -g {}{} probe.c -o new && strip new -o new.stripped", all_flags, flag));
    const auto json = difference(box, "old new", 1);
    CHECK(each(json.at("regressions"), "mitigation") == lost);
    CHECK(json["regressions"][0].at("new") == "absent");
    CHECK_THAT(json["regressions"][0].at("reason").get<std::string>(), Catch::Contains(remedy));
    CHECK(functions_of(json["regressions"][0]) == functions);
    CHECK(json.at("improvements").empty());
    CHECK(each(difference(box, "old.stripped new.stripped", 1).at("regressions"), "mitigation") ==
          lost);
    CHECK(each(difference(box, "new old", 0).at("improvements"), "mitigation") == lost);
  }
}

TEST_CASE("honest rebuilds, and more or fewer sites, are no regression") {
  const AuditFolder box;
  box.write("more.c",
            "void use(char*); void (*p)(void); void more(void) { char a[9000]; use(a); p(); }");
  const std::string flags = GENERATE(as<std::string>(), "-O2 ", all_flags);
  box.run(fmt::format("cc='gcc -w {} probe.c'; $cc -o a && $cc -O3 -flto -o b && $cc -O1 -s -o c "
                      "&& $cc more.c -o d",
                      flags));
  for (const char* before : {"a", "b", "c", "d"}) {
    for (const char* after : {"a", "b", "c", "d"}) {
      const auto json = difference(box, fmt::format("{} {}", before, after), 0);
      CHECK(json.at("improvements").empty());
    }
  }
}

TEST_CASE("one function that loses its protection is found in a file that never had it all") {
  const AuditFolder box;
  box.write("a.c", R"(void use(char*);
#define BARE __attribute__((no_stack_protector))
BARE void always(void) { char a[99]; use(a); }
LOST void lost(void) { char a[98]; use(a); }
#ifdef MORE
void added(void) { char a[97]; use(a); }
#endif
)");
  box.run(
      "cc='gcc -O2 -g -fstack-protector-strong probe.c a.c'; $cc -DLOST= -o old && "
      "$cc -DLOST=BARE -DMORE -o new && $cc -DLOST= -s -o old.s && $cc -DLOST=BARE -s -o new.s");
  const auto change = difference(box, "old new", 1).at("regressions").at(0);
  CHECK(change.at("old") == "partial");
  CHECK(functions_of(change) == "lost");
  CHECK(change.at("sources").at(0).at("line") == 4);
  CHECK_THAT(box.flagcost("diff old new").out, Catch::Contains("lost (a.c:4)"));
  CHECK(each(difference(box, "old.s new.s", 1).at("regressions"), "mitigation") ==
        "stack-protector");
  box.run("cc='gcc -O2 -fstack-protector-strong -c a.c'; $cc -DLOST= -o x.o && $cc -DLOST=BARE -o "
          "y.o && ar rc old.a x.o && ar rc new.a y.o");
  CHECK(functions_of(difference(box, "old.a new.a", 1).at("regressions").at(0)) == "y.o: lost");
}

TEST_CASE("a bare call in a protected function is a regression, and more in a bare one is none") {
  const AuditFolder box;
  box.write("a.c", R"(void (*p)(void);
#define CALL __asm__ volatile("call *%0" : : "r"(p));
void guarded(void) { p(); GUARDED p(); }
void bare(void) { CALL BARE }
)");
  box.run(
      "cc='gcc -O2 -mindirect-branch=thunk -shared -fPIC a.c'; $cc -DGUARDED= -DBARE= -o old && "
      "$cc -DGUARDED= -DBARE=CALL -o more && $cc -DGUARDED=CALL -DBARE= -o worse");
  CHECK(difference(box, "old more", 0).at("unclear").empty());
  CHECK(functions_of(difference(box, "old worse", 1).at("regressions").at(0)) == "guarded");
}

TEST_CASE("what a diff cannot settle is unclear, and only a new unsafe RPATH is a loss") {
  const AuditFolder box;
  box.run("mkdir old new && cc='gcc -O2 probe.c' && $cc -static -s -D_FORTIFY_SOURCE=2 -o a && $cc "
          "-static -s -o b && "
          "$cc -Wl,-rpath,/home/a-1.0 -o old/app && $cc -Wl,-rpath,/home/a-1.1 -o new/app && $cc "
          "-Wl,-rpath,/tmp -o tmp-app && "
          "$cc -no-pie -o old/helper && cp old/helper new && cp old/helper new/fresh");
  CHECK(each(difference(box, "a b", 0).at("unclear"), "mitigation") == "fortify");
  const auto unclear = difference(box, "old new", 0).at("unclear");
  CHECK(each(unclear, "path") + " " + each(unclear, "mitigation") == "fresh pie");
  CHECK(functions_of(difference(box, "old/app tmp-app", 1).at("regressions").at(0)) == "/tmp");
}

TEST_CASE("a lost flag that leaves no unprotected site behind is a regression too") {
  const AuditFolder box;
  box.write("a.cc", "#include <vector>\nint at(std::vector<int>& v, int i) { return v[i]; }");
  box.write("a.c", "int a(int x) { return x; } int b(int x) { return -x; } int c(int x) { return "
                   "~x; } int d(void) { return 1; }");
  box.run("g++ -O2 -c a.cc -D_GLIBCXX_ASSERTIONS -o old.o && g++ -O2 -c a.cc -o new.o && "
          "gcc -O2 -c a.c -fstack-protector-all -o all.o && gcc -O2 -c a.c "
          "-fstack-protector-strong -o strong.o");
  const auto change = difference(box, "old.o new.o", 1).at("regressions").at(0);
  CHECK_THAT(functions_of(change), Catch::StartsWith("at(std::vector"));
  CHECK_THAT(change.at("reason").get<std::string>(), Catch::Contains("-D_GLIBCXX_ASSERTIONS"));
  CHECK(functions_of(difference(box, "all.o strong.o", 1).at("regressions").at(0)) == "a b c d");
}

TEST_CASE("one object's lost assertions are unclear, with names or without") {
  const std::string visibility = GENERATE("default", "hidden");
  const AuditFolder box;
  box.write("a.cc",
            "#include <vector>\nint NAME(std::vector<int>& all) { return all[sizeof __func__]; }");
  box.run("cxx='g++ -O2 -fPIC -c a.cc -fvisibility=" + visibility +
          "' on=-D_GLIBCXX_ASSERTIONS; "
          "$cxx -DNAME=kept $on -o kept.o && $cxx -DNAME=get $on -o old.o && $cxx -DNAME=get -o "
          "lost.o && "
          "for name in old lost; do g++ -shared -s kept.o $name.o -o $name; done; g++ -shared -s "
          "kept.o -o less");
  CHECK(difference(box, "old lost", 0).at("unclear").at(0).at("mitigation") ==
        "glibcxx-assertions");
  box.flagcost("diff old lost --strict").exits(1);
  box.flagcost("diff lost old --strict").exits(0);
  box.flagcost("diff old less --strict").exits(0);
}

TEST_CASE(
    "releases are paired across versions, and an added file must be as strong as the old ones") {
  const AuditFolder box;
  box.run("mkdir -p old/bin old/lib new/usr/bin new/lib && cc='gcc -w " + all_flags +
          "probe.c' && $cc -o old/bin/app && $cc -shared -fPIC -o old/lib/liba.so.1.2 && cp "
          "old/bin/app old/bin/gone && "
          "cp old/bin/app new/usr/bin && cp old/bin/app new/usr/bin/fresh && cp "
          "old/lib/liba.so.1.2 new/lib/liba.so.1.10 && "
          "$cc -fno-stack-protector -o weak && printf hsqs | tee old/data >new/data");
  box.make_deb("old", "app_1.deb");
  box.make_deb("new", "app_2.deb");
  CHECK(difference(box, "app_1.deb app_1.deb", 0).at("added").empty());
  const auto json = difference(box, "app_1.deb app_2.deb", 0);
  CHECK(json.at("added") == Strings{"usr/bin/fresh"});
  CHECK(json.at("removed") == Strings{"bin/gone"});

  box.run("cp weak new/usr/bin/fresh");
  const auto change = difference(box, "app_1.deb new", 1).at("regressions");
  CHECK(each(change, "path") + each(change, "mitigation") + each(change, "old") ==
        "usr/bin/freshstack-protectorfull");
  box.run("rm new/usr/bin/fresh && printf hsqs | tee new/usr/bin/app >new/alike && head -c 99 weak "
          ">new/more");
  box.make_deb("new", "app_3.deb");
  CHECK(each(difference(box, "app_1.deb app_3.deb", 1).at("regressions"), "path") ==
        "more usr/bin/app");
}

TEST_CASE("paths are paired whatever their versions and their order") {
  const std::vector<std::pair<std::string, std::string>> pairs{
      {"lib/libssl.so.1.1", "lib/libssl.so.3"},
      {"lib/liba2.so.1", "lib/liba2.so.7"},
      {"lib/liba3.so.1", "lib/liba3.so.7"},
      {"lib/libb.so", "lib/libb.so.2"},
      {"bin/lua5.4", "bin/lua5.4"},
      {"bin/lua5.3", "bin/lua5.5"},
      {"bin/ls", "usr/bin/ls"},
      {"app-1.0rc1/bin/app", "app-1.0.2/bin/app"},
      {"app-1.0rc1/libexec/app", "app-1.0.2/libexec/app"},
      {"a.libs/libz-0a1b2c3d.so.1", "a.libs/libz-fedcbafe.so.1"},
      {"a/_c.cpython-311-x86_64-linux-gnu.so", "a/_c.cpython-312-x86_64-linux-gnu.so"},
      {"modules/6.1.0-9-amd64/nls_cp437.ko", "modules/6.12.3+deb13-amd64/nls_cp437.ko.xz"},
      {"modules/6.1.0-9-amd64/nls_cp850.ko", "modules/6.12.3+deb13-amd64/nls_cp850.ko.xz"},
      {"b-1.0-3-gabc1234", "b-1.0-9-gdef9e7a"},
      {"c-1.0", "c-1.1-beta"},
      {"d-1.0-SNAPSHOT", "d-1.0"},
      {"e-1.0.dev1", "e-1.0.post1"},
      {"f-1.0+git20260101.ab12cd3", "f-1.1"},
      {"plug-ed25519.so", ""},
      {"", "plug.so"},
      {"tool2-dev", ""},
      {"", "tool3"},
      {"h-1.0-devices", ""},
      {"", "h-1.0"},
      {"bin/gone", ""},
      {"", "bin/fresh"}};
  Strings olds = without(transformed(pairs, [](auto& pair) { return pair.first; }), {""});
  Strings news = without(transformed(pairs, [](auto& pair) { return pair.second; }), {""});
  std::mt19937 random(15);
  for (int round = 0; round < 20; ++round) {
    std::ranges::shuffle(olds, random);
    std::ranges::shuffle(news, random);
    const auto partners = diff::pair_paths(olds, news);
    for (std::size_t i = 0; i < news.size(); ++i) {
      CAPTURE(news[i]);
      CHECK(std::ranges::count(pairs, std::pair(partners[i] ? olds[*partners[i]] : "", news[i])) ==
            1);
    }
  }
}

} // namespace flagcost::test
