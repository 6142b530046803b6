#include "audit/mitigations/audit.hpp"
#include "base/recipe/catalogue.hpp"
#include "base/recipe/options.hpp"
#include "base/support/error.hpp"
#include "base/support/shell_words.hpp"
#include "helpers/helpers.hpp"

#include <random>

namespace flagcost::recipe {
namespace {

const Dialect gcc{"gcc", 12};

const std::string good_recipe = R"([variant.mine]
flags = "-O2 -DNAME='a b'"
clang.flags = ["-mretpoline"]

[workload.app]
source = "."
build = """
make
make more"""
run = "./app"
metrics = [{ name = "speed", pattern = 'at (\S+)', unit = "fps", better = "higher" }]
)";

Definitions parse(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder / "r.toml", text);
  return read_recipe_file(folder / "r.toml", audit::mitigation_names());
}

FlagSet flags_of(const std::string& expression, const Dialect& dialect = gcc) {
  static const Catalogue catalogue(test::source_root() / "recipes", audit::mitigation_names());
  return resolve(catalogue, catalogue.variant_from_expression({expression, "-v"}), dialect);
}

} // namespace

TEST_CASE("all ways to nest TOML share one limit") {
  const auto repeated = [](std::string_view part, std::size_t times) {
    return replace_all(std::string(times, '?'), "?", part);
  };
  const std::string key = repeated("a.", 100) + "a";
  const std::string nested = repeated("[\n{" + key + "=", 100) + "1" + repeated("}]", 100);
  for (const std::string& text : {
           "a = " + nested,
           fmt::format("[{0}]\n{0} = {{ {0} = 1 }}", key),
           "[[" + repeated("'a'.", 300) + "a]]",
           R"(a = ['\', "\"]", """]"""", ''']''''', # ]')" + ("\n" + nested) + "]",
       }) {
    CHECK_THROWS_WITH(parse(text),
                      Catch::Matches(".*r.toml:\\d+:\\d+: nested more than 256.*fewer.*"));
  }
  // Text, comments and neighbours add no depth.
  const std::string noise = repeated(".[{", 2000);
  std::string wide = "# " + noise + "\n[variant.v]\nflags = [" + repeated("'-Da',", 300) + "]\n" +
                     R"(description = "\")" + noise + "\"\n";
  for (int number = 0; number < 300; ++number) {
    wide += fmt::format("[variant.v{}]\nclang.flags = ['-O2']\n", number);
  }
  CHECK(parse(wide).variants.size() == 301);
}

TEST_CASE("a recipe reads the same with a byte order mark and CRLF") {
  for (const auto& text : {good_recipe, "\xEF\xBB\xBF" + replace_all(good_recipe, "\n", "\r\n")}) {
    const Definitions file = parse(text);
    CHECK(file.variants.at(0).spellings.at("").flags == Strings{"-O2", "-DNAME=a b"});
    CHECK(file.variants.at(0).spellings.at("clang").flags == Strings{"-mretpoline"});
    CHECK(file.workloads.at(0).build.script == "make\nmake more");
    CHECK(file.workloads.at(0).metrics.at(0).better == Better::higher);
  }
}

TEST_CASE("any text that is quoted for a recipe is read back as it was") {
  const std::string text =
      GENERATE(as<std::string>(), "make", "a 'b' \"c\" \\d", "one\ntwo\n", "\nlate",
               "cd x\n./app 'it'\\'''", "two\nlines'", "bell\a\ttab\r\n", "mön");
  CHECK(parse("[workload.w]\nrun = " + toml_string(text)).workloads.at(0).run.script == text);
}

TEST_CASE("a mistake gets its line, column and the nearest valid word") {
  const auto [from, to, message] = GENERATE(table<std::string, std::string, std::string>({
      {"flags = \"", "falgs = \"", "r.toml:2:1: unknown key 'falgs'; did you mean 'flags'?"},
      {"clang.", "clnag.", "r.toml:3:1: unknown key 'clnag'; did you mean 'clang'?"},
      {"[workload.", "[workloads.",
       "r.toml:5:2: unknown key 'workloads'; did you mean 'workload'?"},
      {"\"higher\"", "\"hihger\"",
       "r.toml:11:75: 'better' cannot be 'hihger'; did you mean 'higher'?"},
      {"run = \"./app\"", "run = 3", "r.toml:10:7: 'run' must be a string"},
      {"run = \"./app\"", "", "r.toml:5:1: 'run' is missing"},
      {"unit =", "per_pass = 1, unit =", "remove 'pattern'"},
      {R"(pattern = 'at (\S+)', unit = "fps", better = "higher")", R"(per_pass = 1, unit = "fps")",
       "needs a time on one side of a slash"},
      {"}]", R"(}, { name = "loop", per_pass = 1, unit = "ns/op" }])", "give 'per_pass' to all"},
      {"(\\S+)", "(\\S+", "r.toml:11:30: 'at (\\S+' is not a regular expression"},
      {"clang.flags = [\"-m", "mitigations = [\"x",
       "r.toml:3:16: unknown mitigation 'xretpoline'; did you mean 'retpoline'?"},
      {"source = \".\"", "source = .", "r.toml:6:"},
  }));
  CHECK_THROWS_WITH(parse(replace_all(good_recipe, from, to)), Catch::Contains(message));
}

TEST_CASE("a mangled recipe is read, or refused with its place") {
  std::mt19937 random(9);
  const std::string alphabet = "[]{}=.,\"'\\\n #a1";
  int refused = 0;
  for (int i = 0; i < 400; ++i) {
    std::string text = good_recipe;
    text.replace(random() % text.size(), random() % 3, 1, alphabet[random() % alphabet.size()]);
    try {
      parse(text);
    } catch (const Error& error) {
      CHECK_THAT(error.what(), Catch::Matches(R"([^:]*r\.toml:[1-9]\d*:[1-9]\d*: [\s\S]+)"));
      ++refused;
    }
  }
  CHECK(refused > 100);
}

TEST_CASE("flags are spelled per compiler and imply their mitigations") {
  CHECK(flags_of("retpoline").flags == Strings{"-mindirect-branch=thunk", "-fcf-protection=none"});
  CHECK(flags_of("retpoline", {"clang", 19}).flags == Strings{"-mretpoline"});
  CHECK(flags_of("zero-init", {"clang", 14}).flags.size() == 2);
  CHECK(flags_of("zero-init", {"clang", 19}).flags.size() == 1);
  CHECK(
      flags_of("x=-O2 -Wa,--noexecstack,-mlfence-after-load=yes -Wl,-z,relro,-z,now").mitigations ==
      Strings{"lfence-after-load", "relro", "bind-now"});
  CHECK(flags_of("lvi-branch").mitigations == Strings{"lfence-before-branch"});
}

TEST_CASE("a sum keeps every part in force, in either order, or is refused") {
  for (const auto* sum : {"lvi-branch+lvi-ret", "lvi-ret+lvi-branch"}) {
    CHECK(contains(flags_of(sum).flags, "-Wa,-mlfence-before-ret=or"));
    CHECK_FALSE(contains(flags_of(sum).flags, "-Wa,-mlfence-before-ret=none"));
  }
  CHECK_THROWS_WITH(flags_of("stack-all+stack-basic"), Catch::Contains("would replace"));
  CHECK_THROWS_WITH(flags_of("fortify-3+debian"), Catch::Contains("would replace"));
  CHECK_THROWS_WITH(flags_of("ubuntu+retpoline"), Catch::Contains("shadow stack"));
}

TEST_CASE("a set can be taken without a part or a flag, at any depth") {
  const FlagSet whole = flags_of("openssf");
  for (const auto* name : {"nodlopen", "-Wl,-z,nodlopen"}) {
    const FlagSet less = flags_of(std::string("openssf~") + name);
    CHECK(less.flags == whole.flags);
    CHECK(less.link_flags == without(whole.link_flags, {"-Wl,-z,nodlopen"}));
  }
  const FlagSet fedora = flags_of("fedora~frame-pointers~now");
  CHECK(without(flags_of("fedora").mitigations, fedora.mitigations) ==
        Strings{"bind-now", "frame-pointer"});
  CHECK(fedora.link_flags == Strings{"-Wl,-z,relro"});
  CHECK_FALSE(contains(flags_of("openssf~-fstrict-flex-arrays=3", {"gcc", 14}).mitigations,
                       "strict-flex-arrays"));
  CHECK(contains(flags_of("ubuntu~cet+retpoline").mitigations, "retpoline"));
  CHECK(flags_of("my~name=-O1").flags == Strings{"-O1"});

  CHECK_THROWS_WITH(flags_of("openssf~nodlopn"), Catch::Contains("did you mean 'nodlopen'?"));
  CHECK_THROWS_WITH(flags_of("debian~cet"), Catch::Contains("debian has no part or flag 'cet'"));
  CHECK_THROWS_WITH(flags_of("openssf-nodlopen"), Catch::Contains("write openssf~nodlopen"));
}

TEST_CASE("openssf has the flags that the compiler has, and names the others") {
  const auto newest_flags = [](const Dialect& dialect) {
    return filtered(flags_of("openssf", dialect).flags, [](const std::string& flag) {
      return contains(flag, "flex") || contains(flag, "padding");
    });
  };
  CHECK(newest_flags({"gcc", 12}).empty());
  CHECK(newest_flags({"gcc", 13}) == Strings{"-fstrict-flex-arrays=3"});
  CHECK(newest_flags({"clang", 19}) == Strings{"-fstrict-flex-arrays=3"});
  CHECK(newest_flags({"gcc", 15}).size() == 2);
  CHECK(flags_of("openssf", {"gcc", 14}).left_out == Strings{"zero-padding (it needs gcc 15)"});
  CHECK_FALSE(flags_of("openssf").unsupported);
  CHECK(flags_of("debian+strict-flex-arrays").unsupported == "it needs gcc 13");
}

TEST_CASE("in a sum, none turns off only what the other parts do not turn on") {
  for (const auto* sum : {"none+openssf", "openssf+none"}) {
    const FlagSet set = flags_of(sum);
    const auto in_force = options_in_force(set.flags);
    CHECK(in_force.at("-fstack-protector") == "-fstack-protector-strong");
    CHECK(in_force.at("-D_FORTIFY_SOURCE") == "-D_FORTIFY_SOURCE=3");
    CHECK(in_force.at("-ftrivial-auto-var-init") == "-ftrivial-auto-var-init=zero");
    CHECK(options_in_force(set.link_flags).at("-pie") == "-pie");
    CHECK(set.turns_off == Strings{"pac-ret", "bti"});
  }
  CHECK_THROWS_WITH(flags_of("no-pie+openssf"), Catch::Contains("all that no-pie turns off"));
}

TEST_CASE("fhardened promises its parts, with CET only on x86-64") {
  const Strings promised = flags_of("fhardened", {"gcc", 14}).mitigations;
  CHECK(without(promised, flags_of("fhardened", {"gcc", 14, "aarch64"}).mitigations) ==
        Strings{"ibt"});
  CHECK(flags_of("mine=-fhardened").mitigations == promised);
}

TEST_CASE("a list of sanitizers implies the mitigation of each") {
  CHECK(flags_of("x=-fsanitize=kcfi,bounds").mitigations == Strings{"kcfi", "ubsan-bounds"});
}

} // namespace flagcost::recipe
