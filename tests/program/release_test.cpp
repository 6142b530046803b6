// What an installation offers besides the program.
#include "base/support/shell_words.hpp"
#include "program/sandbox.hpp"

namespace flagcost::test {

TEST_CASE("every command has an example, and a place in the man page and the manual") {
  const Sandbox box;
  CHECK_THAT(box.sh("flagcost --version").exits(0).out,
             Catch::Matches("flagcost \\d+\\.\\d+\\.\\d+\n"));
  const Reply page =
      box.sh("flagcost --man-page | groff -man -Tascii -ww -P-cbou -rLL=500n").exits(0);
  CHECK(page.err.empty());
  std::string manual;
  for (const auto& file : files_below(source_root() / "docs")) {
    manual += file.extension() == ".md" ? read_file(file) : "";
  }
  for (const auto& command : lines(box.sh("flagcost --complete ''").out)) {
    if (command.starts_with('-')) {
      continue;
    }
    CHECK_THAT(box.sh("flagcost " + command + " --help").exits(0).out,
               Contains("Example") && Contains("flagcost " + command));
    for (const auto& option : lines(box.sh("flagcost --complete " + command + " --").out)) {
      INFO(command << " " << option);
      CHECK((option == "--help" || (contains(page.out, option) && contains(manual, option))));
    }
  }
}

TEST_CASE("the shells complete commands, options and names") {
  const Sandbox box;
  const auto script = [](const char* name) {
    return quote_word((source_root() / "packaging" / name).string());
  };
  box.write("bash", ". " + script("flagcost.bash") +
                        "\nCOMP_WORDS=(flagcost run -v retpoline-i); COMP_CWORD=3; _flagcost "
                        "flagcost; echo $COMPREPLY");
  CHECK(box.sh("bash bash").exits(0).out == "retpoline-inline\n");
  box.write(
      "zsh",
      "compadd() { print -l ${(P)2} }; words=(flagcost report --format m); CURRENT=4; f() { . " +
          script("_flagcost") + " }; f");
  CHECK(box.sh("zsh -f zsh").exits(0).out == "markdown\n");
  box.write("fish", "source " + script("flagcost.fish") +
                        "; complete -C 'flagcost expl'; complete -C 'flagcost report ap'");
  CHECK(box.sh("HOME=$SANDBOX fish --no-config fish").exits(0).out == "explain\napp/\n");
}

TEST_CASE("the cache is shown and pruned, but not under a run, and nothing foreign is removed") {
  const Sandbox box;
  box.write_study(
      R"("$BUILD/app" cost; flagcost cache --cache "$SANDBOX/cache" --prune 2>"$SANDBOX/refusal" || true)");
  box.write("cache/builds/mine/notes", "");
  box.run("study.toml").exits(0);
  CHECK_THAT(read_file(box / "refusal"), Contains("another flagcost is using"));
  CHECK_THAT(box.sh("flagcost cache --cache cache").exits(0).out,
             Contains("2  builds of app") && Contains("1  sources"));
  box.sh("touch -d '40 days ago' cache/builds/* cache/sources/*").exits(0);
  box.run("study.toml -v baseline").exits(0);
  CHECK_THAT(box.sh("flagcost cache --cache cache --prune --older-than 30d").exits(0).out,
             Contains("Removed 1 folder"));
  CHECK_THAT(box.sh("flagcost cache --cache cache --prune").exits(0).out, Contains("empty"));
  CHECK(fs::exists(box / "cache/builds/mine/notes"));
}

} // namespace flagcost::test
