#include "audit/audit_folder.hpp"
#include "audit/policy/enforcer.hpp"
#include "base/recipe/catalogue.hpp"

#include <random>

namespace flagcost::test {

TEST_CASE("a requirement passes on full and no-sites, and on enough of the sites") {
  using enum AuditVerdict;
  const auto passes = [](AuditVerdict kind, unsigned some, unsigned all, const char* text) {
    return policy::meets({kind, some, all}, policy::parse_requirement(text));
  };
  CHECK(passes(full, 3, 3, "sls"));
  CHECK(passes(no_sites, 0, 0, "sls"));
  CHECK_FALSE(passes(partial, 999'999, 1'000'000, "sls"));
  CHECK(passes(partial, 29, 100, "sls:29"));
  CHECK(passes(partial, 999, 1000, "sls:99.9%"));
  CHECK_FALSE(passes(partial, 28, 100, "sls:29"));
  CHECK_FALSE(passes(absent, 0, 3, "sls:1"));
  CHECK_FALSE(passes(unverifiable, 3, 3, "sls:1"));
  CHECK(passes(unverifiable, 0, 0, "sls:0"));
  CHECK(passes(absent, 0, 3, "sls:0"));
  CHECK_THROWS_WITH(policy::parse_requirement("slss"), Catch::Contains("did you mean 'sls'"));
  for (const char* text : {"sls:", "sls:101", "sls:-1", "sls:nan", "sls:5:5"}) {
    CHECK_THROWS_WITH(policy::parse_requirement(text), Catch::Contains("from 0 to 100"));
  }
}

TEST_CASE("a variant works as a policy, on each architecture and kind of file") {
  const AuditFolder box;
  const std::string flags =
      "-O2 -w -fstack-protector-strong -D_FORTIFY_SOURCE=3 -fstack-clash-protection "
      "-Wl,-z,relro,-z,now probe.c ";
  box.run("mkdir good && gcc -fcf-protection " + flags + "-o good/app && gcc -c -fcf-protection " +
          flags + "-o good/app.o && aarch64-linux-gnu-gcc -mbranch-protection=standard " + flags +
          "-o good/arm && aarch64-linux-gnu-gcc " + flags + "-o bad");
  CHECK_THAT(box.flagcost("audit good --policy openssf").exits(0).err,
             Catch::Contains("cannot show it: zero-init"));
  CHECK_THAT(box.flagcost("audit bad --policy openssf").exits(1).out,
             Catch::Contains("FAIL  pac-ret") && !Catch::Contains("ibt in"));
  box.flagcost("audit bad --policy debian").exits(0);
  CHECK_THAT(box.flagcost("audit bad --policy opensf").exits(2).err, Catch::Contains("'openssf'"));
  CHECK_THAT(box.flagcost("audit bad --policy baseline").exits(2).err,
             Catch::Contains("promises nothing"));
}

TEST_CASE("a policy asks by path and architecture, and its waivers are accounted for") {
  const AuditFolder box;
  box.run("mkdir -p p/usr/bin p/opt && gcc -O2 probe.c -o p/usr/bin/app && gcc -O2 -no-pie probe.c "
          "-o p/opt/old");
  box.make_deb("p", "app.deb");
  const auto judged = [&](const std::string& policy, int status) {
    box.write("my policy.toml", "\xEF\xBB\xBF" + replace_all(policy, "\n", "\r\n"));
    return box.flagcost("audit app.deb --policy 'my policy.toml' --format json")
        .exits(status)
        .json();
  };
  const std::string pie = "[[require]]\nmitigations = 'pie'\n";
  CHECK(each(judged(pie + "paths = '/usr/bin/*'\n", 0).at("requirements"), "path") ==
        "app.deb!usr/bin/app");
  judged(pie + "arch = 'x86-64'\n", 1);
  CHECK_THAT(judged(pie + "arch = 'aarch64'\n", 2).at("errors").dump(),
             Catch::Contains("no requirement"));
  CHECK_THAT(judged(pie + "paths = 'usr/*'\n" + pie + "paths = 'typo/*'\n", 0).at("gate").dump(),
             Catch::Contains("toml:5:15: this requirement applies to none"));

  const std::string old = "[[waive]]\npaths = 'opt/old'\nreason = 'frozen'\n";
  const auto waived =
      judged(pie + old + "expires = 2999-01-01\n[[waive]]\npaths = 'app'\nreason = 'none'\n", 0);
  CHECK(each(waived.at("waivers"), "state") == "used unused");
  CHECK(each(waived.at("requirements"), "waivers") == R"(["frozen"] [])");
  CHECK(each(judged(pie + old + "expires = 2020-01-01\n", 1).at("waivers"), "state") == "expired");
  judged(pie + old + "mitigations = 'relro'\n", 1);
  judged(pie + "[[waive]]\npaths = 'app*'\nreason = 'only the program of that name'\n", 1);
  judged(pie + "[[waive]]\npaths = 'app*.deb!*'\nreason = 'the whole package'\n", 0);

  const std::string canary =
      "[[require]]\nmitigations = 'stack-protector'\n[[waive]]\nreason = 'slow'\n";
  judged(canary + "functions = ['copy_text', '*_frame', 'main']\n", 0);
  judged(canary + "functions = ['copy_text', 'large_frame', 'main']\n", 1);
  const std::string table = box.flagcost("audit p/usr --policy 'my policy.toml'").exits(1).out;
  CHECK_THAT(table, Catch::Contains("variable_frame") && !Catch::Contains("large_frame") &&
                        Catch::Contains("waived in part: slow"));
}

TEST_CASE("a waiver for functions sees more sites than a report lists") {
  const AuditFolder box;
  std::string source = "void (*p)(void);\n";
  for (int i = 0; i < 1100; ++i) {
    source += fmt::format("void old_{}(void) {{ p(); }}\n", i);
  }
  box.write("a.cc",
            source + "template <class T> int fresh(T) { p(); return 0; } template int fresh(int);");
  box.write(
      "p.toml",
      "[[require]]\nmitigations = 'retpoline'\n[[waive]]\nfunctions = 'old_*'\nreason = 'r'\n");
  box.write("q.toml", "[[waive]]\nfunctions = 'fresh'\nreason = 'r'\n");
  box.run("g++ -c a.cc");
  CHECK_THAT(box.flagcost("audit a.o --policy p.toml").exits(1).out,
             Catch::Contains("int fresh<int>(int)"));
  box.flagcost("audit a.o --policy p.toml --policy q.toml --summary").exits(0);
  box.flagcost("audit a.o --policy q.toml").exits(2);
}

TEST_CASE("a faulty policy is refused with its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "is empty"},
      {"[[require]]\nmitigation = 'pie'", ":2:1: unknown key 'mitigation'; did you mean"},
      {"[[require]]\npaths = '*'", "nothing is required"},
      {"[[require]]\nmitigations = ['pie', 'reloro']", ":2:23: unknown mitigation"},
      {"[[require]]\nmitigations = 'pie:200'", ":2:15: give a percentage"},
      {"[[require]]\nvariants = 'debain'", ":2:12: unknown variant"},
      {"[[require]]\nmitigations = 'pie'\narch = 'amd64'", ":3:8: 'arch' cannot be"},
      {"[[waive]]\npaths = 'a'", ":1:1: 'reason' is missing"},
      {"[[waive]]\nreason = 'r'", "names no file, function or language"},
      {"[[waive]]\nreason = 'r'\npaths = []", ":3:1: 'paths' is empty"},
      {"[[waive]]\nreason = 'r'\npaths = 'a'\nexpires = '1.3.2027'",
       ":4:11: 'expires' must be a date"},
  }));
  const AuditFolder box;
  box.write("p.toml", text);
  CHECK_THAT(box.flagcost("audit /bin/sh --policy p.toml").exits(2).err, Catch::Contains(message));
  const auto json = box.flagcost("audit /bin/sh --policy p.toml --format json").exits(2).json();
  CHECK_THAT(json.at("errors").at(0), Catch::Contains(message));
  CHECK(json.at("gate").at("passed") == false);
}

TEST_CASE("whatever is refused, the formats for machines give a document with the error") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {"audit /bin/sh --policy absent.toml", "absent.toml"},
      {"audit /bin/sh --policy debain", "unknown variant"},
      {"audit /bin/sh --require pie:200", "give a percentage"},
      {"audit /bin/sh --debug-dir absent", "--debug-dir absent"},
      {"diff /bin/sh /bin/sh --debug-dir absent", "--debug-dir absent"},
      {"diff /bin/sh absent", "absent"},
  }));
  const AuditFolder box;
  CHECK_THAT(box.flagcost(arguments + " --format json").exits(2).json().at("errors").dump(),
             Catch::Contains(message));
  const auto log = box.flagcost(arguments + " --format sarif").exits(2).json();
  CHECK(log.at("runs").at(0).at("invocations").at(0).at("executionSuccessful") == false);
  CHECK_THAT(box.flagcost(arguments).exits(2).err, Catch::Contains(message));
}

TEST_CASE("random damage to a policy gives a policy or an Error") {
  const AuditFolder box;
  const recipe::Catalogue catalogue(source_root() / "recipes", audit::mitigation_names());
  const std::string whole = read_file(box / "policy.toml");
  constexpr std::string_view letters = "[]{}\"'=.,:+#\n\\ 019e*\xff";
  std::mt19937 random(24);
  int refused = 0;
  constexpr int rounds = 400;
  for (int round = 0; round < rounds; ++round) {
    std::string text = whole;
    for (int change = 0; change <= round % 3; ++change) {
      text.replace(random() % text.size(), random() % 3, 1, letters[random() % letters.size()]);
    }
    box.write("p.toml", text);
    try {
      policy::Policy policy;
      policy.add(box / "p.toml", catalogue);
      REQUIRE_FALSE(policy.requirements.empty());
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), Catch::Contains("p.toml"));
      ++refused;
    }
  }
  CHECK((refused > 0 && refused < rounds));
}

} // namespace flagcost::test
