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

TEST_CASE("Markdown names the package, and gives one row's overhead once, in percent") {
  Results results = one_row_of_lua();
  results.explanations = {{.workload = "lua5.4",
                           .variant = "v",
                           .sampled = true,
                           .functions = {{.name = "run",
                                          .share = 0.8,
                                          .sites = {{.file = "lvm.c",
                                                     .line = 7,
                                                     .kind = ConstructKind::computed_goto,
                                                     .text = "goto *next[a | b];",
                                                     .share = 0.7}}}}}};
  const std::string text = to_markdown(make_table(results));
  CHECK(text.starts_with("## What the flags cost: source package lua5.4 5.4.4-3\n"));
  CHECK_THAT(text, Contains("| v | **+25.0% (+24.") && !Contains("1.25×") && !Contains("Worst"));
  CHECK_THAT(text, Contains(R"(| ↳ computed-goto at lvm.c:7 | 70.0% | goto \*next\[a \| b\]; |)"));
  add_workload(results, "other", 1, {1, 1.25});
  CHECK_THAT(to_markdown(make_table(results)), Contains("| v | **1.25×** | +25.0% (+24."));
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
  const std::string others = "/usr/bin/ld: a/b/c.o, MB/s/core, https://example.org/a/b, /dev/null";
  CHECK(without_local_paths(others) == others);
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
