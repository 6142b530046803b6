// What a reader on another machine gets from a report.
#include "base/support/shell_words.hpp"
#include "output/document/local_paths.hpp"
#include "output/studies/formats.hpp"
#include "output/studies/reproduce.hpp"
#include "report/made_up.hpp"
#include "results/compare/compare.hpp"

namespace flagcost::output {
namespace {

Results one_row_of_lua() {
  Results results = results_with({"base", "v"});
  add_workload(results, "lua5.4", 1, {1, 1.25});
  results.study.workloads[0].provenance.source = "source package lua5.4 5.4.4-3";
  return results;
}

} // namespace

TEST_CASE("Markdown names the package, and opens with the overhead and the line that pays") {
  Results results = one_row_of_lua();
  results.explanations = {{.workload = "lua5.4",
                           .variant = "v",
                           .sampled = true,
                           .variant_seconds = 1,
                           .functions = {{.name = "run",
                                          .share = 0.8,
                                          .sites = {{.file = "lvm.c",
                                                     .line = 7,
                                                     .kind = ConstructKind::computed_goto,
                                                     .text = "goto *next[a | b];",
                                                     .share = 0.7}}}}}};
  const std::string text = to_markdown(make_table(results));
  CHECK(text.starts_with("## What the flags cost: lua5.4 5.4.4-3\n"));
  CHECK_THAT(text.substr(0, text.find("###")),
             Contains("- v costs +25.0% (+24.") && Contains("80.0% lies in run") &&
                 Contains("70.0% on its computed-goto at lvm.c:7"));
  CHECK_THAT(text, !Contains("geometric mean") && !Contains("slower row"));
  CHECK_THAT(text,
             Contains(R"(| ↳ computed-goto at lvm.c:7 | 70.0% |  | goto \*next\[a \| b\]; |)"));
}

TEST_CASE("one unverifiable mitigation does not hide that the others are full") {
  Results results = one_row_of_lua();
  results.builds.at({"lua5.4", "v"}).coverage = {{{AuditVerdict::full}, "pie"},
                                                 {{AuditVerdict::full}, "relro"},
                                                 {{AuditVerdict::unverifiable}, "fortify"}};
  for (const std::string name : {"table", "markdown", "html", "svg"}) {
    CHECK_THAT(formats.at(name).write(make_table(results)), Contains("2 full, 1 unverifiable"));
  }
}

TEST_CASE("local paths are cut, and other text with slashes is not") {
  CHECK(without_local_paths("see /home/ann/.cache/b/build.log; or '/tmp/x/y' i=-I/srv/inc/a") ==
        "see …/build.log; or '…/y' i=-I…/a");
  CHECK(without_local_paths("file:///srv/a ${X:-/srv/b}") == "file://…/a ${X:-…/b}");
  const std::string others = "/usr/bin/ld: a/b/c.o, MB/s/core, https://example.org/a/b, /dev/null, "
                             "BM_Sort<std::vector<int>, 2>/1024/real_time";
  CHECK(without_local_paths(others) == others);
}

TEST_CASE("advice on options and the cache's logs are only for the person who ran the study") {
  CHECK(without_advice("too slow; raise --timeout if it is only slow") == "too slow");
  CHECK(without_advice("It is noise; raise --max-time. It took 2.5 s.") ==
        "It is noise. It took 2.5 s.");
  CHECK(without_advice("No line explains it. To see, use --ablate v. More.") ==
        "No line explains it. More.");
  for (const char* fact : {"with --no-watch, nothing shows that; so it is",
                           "unknown option '--cpux'; did you mean '--cpu'?"}) {
    CHECK(without_advice(fact) == fact);
  }

  Results results = results_with({"base", "v", "broken"});
  add_workload(results, "w", 1, {1, 2, 0});
  results.finished = false;
  results.builds.at({"w", "v"}).core_was_taken = true;
  results.builds.at({"w", "broken"}).reason =
      "/srv/cache/builds/k/tree/a.c:3: error; see /srv/cache/builds/k/build.log";
  const Table table = make_table(results);
  for (const std::string name : {"brief", "markdown", "html", "svg"}) {
    INFO(name);
    CHECK_THAT(replace_all(formats.at(name).write(table), "\n", " "),
               !Contains("/srv") && !Contains("build.log") && !Contains("--cpu") &&
                   !Contains("--resume") && Contains("did not finish") &&
                   Contains("another process"));
  }
  for (const std::string& text : {to_text(table, {}), join(advice_on(table), " ")}) {
    CHECK_THAT(text, Contains("/srv/cache/builds/k/build.log") && Contains("--cpu") &&
                         Contains("--resume"));
  }
}

TEST_CASE("the command to reproduce a study works away from its author's machine") {
  const auto [stored, posted] = GENERATE(table<std::string, std::string>({
      {"run --deb lz4 -o /home/ann/r.db --cache=/tmp/c -j2 --cpu 3 --resume -o r.db --runs 9",
       "flagcost run --deb lz4 --runs 9"},
      {"run --src /srv/ann/work --run './app /srv/ann/work/a/in /home/ann/b/in /srv/ann/works'",
       R"(flagcost run --src "$PWD" --run './app '"$PWD"'/a/in '"$PWD"'/b/in '"$PWD"/works)"},
      {"run --prebuilt 'old=/home/ann/my builds/v1' -v 'i=-isystem/tmp/ann'",
       R"(flagcost run --prebuilt old="$PWD"'/my builds/v1' -v i=-isystem"$PWD"/ann)"},
      {R"(run --run 'sed /a/d "$BUILD"/root/x </dev/null' --check 'GET /api/v1')",
       R"(flagcost run --run 'sed /a/d "$BUILD"/root/x </dev/null' --check 'GET /api/v1')"},
  }));
  Results results = one_row_of_lua();
  results.study.workloads[0].source.path = "/srv/ann/work";
  results.study.workloads[0].run.recipe_folder = "/srv/ann/work";
  results.study.command_line = split_words(stored);
  CHECK(join(commands_for(make_table(results)), "\n") == posted);
  CHECK_THAT(to_markdown(make_table(results)), !Contains("/ann/"));
}

} // namespace flagcost::output
