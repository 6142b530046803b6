#include "base/support/shell_words.hpp"
#include "build/shim/command_line.hpp"
#include "build/shim/compiler_name.hpp"
#include "build/shim/rewrite.hpp"
#include "build/shim/shim_folder.hpp"
#include "helpers/helpers.hpp"

#include <random>
#include <set>

using namespace flagcost;
using namespace flagcost::shim;

namespace {

CommandLine parsed(std::string_view text) {
  return CommandLine(split_words(text));
}

std::string rewritten(std::string_view text, const Configuration& configuration) {
  return join(rewrite(parsed(text), {}, configuration), " ");
}

Strings random_words(std::mt19937& random) {
  constexpr std::string_view letters = "ab -\t\n\r'\"\\%09=,\xff";
  Strings words(random() % 6);
  for (auto& word : words) {
    for (auto size = random() % 7; size > 0; --size) {
      word += letters[random() % letters.size()];
    }
  }
  return words;
}

} // namespace

TEST_CASE("the option table is consistent") {
  std::set<std::string_view> names;
  for (const auto& option : option_table()) {
    INFO(option.name);
    CHECK(option.name.starts_with('-'));
    CHECK(names.insert(option.name).second);
    CHECK(find_option(option.name).name == option.name);
    CHECK(option.purpose != Purpose::input);
    if (option.name.ends_with('=') || option.name.ends_with(',')) {
      CHECK(option.form == Form::joined);
    }
  }
  for (const char* word : {"-fno-plt", "-ftls-model=local-exec", "-fno-tree-pre", "-fno-lto"}) {
    CHECK_FALSE(find_option(word).obstacle);
  }
  for (const char* word : {"-fplty", "-fno-", "-fverbose-asm", "-fno-profile-use"}) {
    CHECK(find_option(word).obstacle == Obstacle::unknown_option);
  }
}

TEST_CASE("hardening options and usual options can be shared") {
  const CommandLine line = parsed(
      "-O3 -std=c++11 -fno-exceptions -fno-rtti -pthread -fvisibility=hidden -Wall -DA -I x "
      "-isystem y -MD -MT a -MF b -mindirect-branch=thunk -mindirect-branch-register -mretpoline "
      "-fstack-protector-strong -fcf-protection=none -fzero-call-used-regs=all -fno-plt "
      "-Wa,-mlfence-after-load=yes,--noexecstack -Wp,-D_FORTIFY_SOURCE=2 -fno-integrated-as");
  for (const auto& argument : line.arguments()) {
    INFO(argument.words.front());
    CHECK_FALSE(argument.obstacle);
    CHECK(argument.purpose != Purpose::input);
  }
}

TEST_CASE("commands are classified") {
  const auto [text, action] = GENERATE(table<std::string, Action>({
      {"", Action::query},
      {"-v", Action::query},
      {"-O2 --version", Action::query},
      {"-print-file-name=libc.a", Action::query},
      {"-Wl,--version", Action::query},
      {"-Wl,-v", Action::query},
      {"a.c -o", Action::query},
      {"-v a.c", Action::link},
      {"-o app -lapp", Action::link},
      {"-o app -Wl,a.o", Action::link},
      {"a.o -Xlinker -E", Action::link},
      {"a.c -o -c", Action::link},
      {"-c a.c -Wl,--version", Action::compile},
      {"a.h -o a.h.gch", Action::compile},
      {"-c -S a.c", Action::compile_to_assembly},
      {"-c -MM a.c", Action::preprocess},
      {"-E -", Action::preprocess},
  }));
  INFO(text);
  CHECK(parsed(text).action() == action);
}

TEST_CASE("flags and objects are placed by the kind of command") {
  Configuration flags{{.compile_flags = {"-O3"}, .link_flags = {"-pie", "-Wl,-z,now"}}};
  flags.link_objects = {"t.o"};
  CHECK(rewritten("-c a.c -O0", flags) == "-c a.c -O0 -O3");
  CHECK(rewritten("-E a.c", flags) == "-E a.c -O3");
  CHECK(rewritten("a.o", flags) == "a.o t.o -O3 -pie -Wl,-z,now");
  CHECK(rewritten("-x c -", flags) == "-x c - -x none t.o -O3 -pie -Wl,-z,now");
  CHECK(rewritten("-shared a.o", flags) == "-shared a.o t.o -O3 -Wl,-z,now");
  CHECK(rewritten("-r a.o", flags) == "-r a.o -O3 -Wl,-z,now");
  CHECK(rewritten("-c -- -a.c", flags) == "-c ./-a.c -O3");
  CHECK(rewritten("-c a.c -Wp,-D_FORTIFY_SOURCE=2,-DB -D _FORTIFY_SOURCE",
                  Configuration{{.compile_flags = {"-D_FORTIFY_SOURCE=3"}}}) ==
        "-c a.c -Wp,-DB -D_FORTIFY_SOURCE=3");
}

TEST_CASE("flags about executables do not undo a project's -fPIC") {
  const std::string flag = GENERATE("-fPIE", "-fpie", "-fno-pie");
  const Configuration flags{{.compile_flags = {flag, "-O3"}}};
  CHECK(rewritten("-c a.c", flags) == "-c a.c " + flag + " -O3");
  CHECK(rewritten("-c a.c -fPIC", flags) == "-c a.c -fPIC -O3");
  CHECK(rewritten("-shared -fpic a.c", flags) == "-shared -fpic a.c -O3");
  CHECK(rewritten("-c a.c -fPIC -fno-pic", flags) == "-c a.c -fPIC -fno-pic " + flag + " -O3");
}

TEST_CASE("compiler names are told from other tools") {
  CHECK(parse_compiler_name("x86_64-linux-gnu-g++-12")->is_cxx);
  CHECK(parse_compiler_name("clang++-19")->is_cxx);
  CHECK_FALSE(parse_compiler_name("gcc-4.9")->is_cxx);
  CHECK(parse_compiler_name("c99")->implied_option == "-std=c99");
  for (const char* name : {"gcc-ar-12", "clang-tidy-19", "aarch64-linux-gnu-gcc", "gnatgcc", ""}) {
    CHECK_FALSE(parse_compiler_name(name));
  }
}

TEST_CASE("any words survive response files and the log") {
  const TemporaryFolder folder;
  std::mt19937 random(1);
  std::vector<Strings> logged;
  for (int round = 0; round < 300; ++round) {
    Strings words = random_words(random);
    const Strings inner = random_words(random);
    Strings outer = words;
    outer.push_back("@" + (folder / "in ner").string());
    write_file(folder / "in ner", join_response(inner));
    write_file(folder / "outer", join_response(outer));
    append(words, inner);
    REQUIRE(expand_responses({"@" + (folder / "outer").string()}) == words);

    append_to_log(folder.path(), {.directory = join(words, "/"), .arguments = words}, {});
    logged.push_back(words);
  }
  const auto log = read_log(folder.path());
  REQUIRE(log.size() == logged.size());
  for (std::size_t i = 0; i < log.size(); ++i) {
    REQUIRE(log[i].arguments == logged[i]);
    REQUIRE(log[i].directory.string() == join(logged[i], "/"));
  }
  CHECK(split_words(R"(a\ b 'c\'d' "" e\)", Quoting::response_file) ==
        Strings{"a b", "c'd", "", "e"});
  CHECK(expand_responses({"@missing"}) == Strings{"@missing"});
  write_file(folder / "loop", join_response({"@" + (folder / "loop").string()}));
  CHECK_THROWS_WITH(expand_responses({"@" + (folder / "loop").string()}),
                    Catch::Contains("includes itself"));
}

TEST_CASE("a log that is cut short keeps its whole entries, and a damaged one is refused") {
  const TemporaryFolder folder;
  append_to_log(folder.path(), {.arguments = {"cc", "a.c"}}, {});
  const fs::path file = folder / "invocations.cbor";
  const std::string entry = read_file(file);
  for (std::size_t size = 0; size < entry.size(); ++size) {
    write_file(file, entry + entry.substr(0, size));
    REQUIRE(read_log(folder.path()).size() == 1);
  }
  write_file(file, entry.substr(1) + entry);
  CHECK_THROWS_WITH(read_log(folder.path()), Catch::Contains("is damaged"));
}

TEST_CASE("any command keeps its words and languages when padded") {
  const Strings pool = {"a.c", "b.o", "c", "-", "-x", "-xc++", "none", "-o", "-lm", "-I", "-c", ""};
  const auto languages = [](const CommandLine& line) {
    Strings found;
    for (const auto& argument : line.arguments()) {
      if (argument.value.starts_with("/shim/")) {
        REQUIRE(argument.language == "none");
      } else if (argument.purpose != Purpose::language) {
        found.push_back(join(argument.words, " ") + " as " + argument.language);
      }
    }
    return found;
  };
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    Strings words(random() % 8);
    for (auto& word : words) {
      word = pool[random() % pool.size()];
    }
    const CommandLine line(words);
    REQUIRE(line.words_without({}) == words);
    if (line.action() != Action::query) {
      const CommandLine rewritten(rewrite(line, {}, {.link_objects = {"/shim/t.o"}}));
      REQUIRE(languages(rewritten) == languages(line));
    }
  }
}
