#include "helpers/browser.hpp"
#include "output/studies/formats.hpp"
#include "report/made_up.hpp"
#include "results/compare/compare.hpp"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

namespace flagcost::output {
namespace {

const std::string hostile =
    "=1+1 <img src=x onerror=\"document.title='run'\"> ]]> | [a](b) @you \x1b[2J \xFF";

Table hostile_table() {
  Results results = results_with({"base", hostile, "broken"});
  results.study.title = results.study.name = results.study.label = hostile;
  results.study.variants[1].flags.compile = results.study.command_line = {hostile};
  add_workload(results, hostile, 1, {1, 2, 0});
  results.builds.at({hostile, "broken"}).reason = hostile + "\n# heading";
  results.explanations = {
      {hostile,
       hostile,
       hostile,
       true,
       hostile,
       1,
       2,
       {{hostile,
         CodeKind::function,
         1,
         0,
         1,
         2,
         {{hostile, 1, 1, ConstructKind::code, hostile, hostile, 1, hostile}}}}}};
  return make_table(results);
}

} // namespace

TEST_CASE("foreign text stays text in every format") {
  const Table table = hostile_table();
  for (const std::string& xml : {to_svg(table), to_pts(table)}) {
    pugi::xml_document document;
    CHECK(document.load_string(xml.c_str()));
    CHECK(document.select_nodes("//img").empty());
  }
  for (const std::string& text :
       {to_svg(table), to_pts(table), to_html(table), to_markdown(table), to_brief(table),
        to_csv(table), to_json(table), to_text(table, {})}) {
    CHECK_FALSE(contains(text, "\x1b"));
    CHECK(utf8_length(text) == text.size());
  }
  const std::string markdown = to_markdown(table);
  CHECK_THAT(markdown.substr(0, markdown.find("```")), !Contains(" <img") && !Contains(" [a](b)") &&
                                                           !Contains("; | ") &&
                                                           !Contains("\n# heading"));
  CHECK_THAT("\n" + to_csv(table) + samples_to_csv(table),
             Contains("\"'=1+1") && !Contains("\n=") && !Contains(",=") && !Contains("\"=1"));

  const auto found =
      test::in_browser(to_html(table), 1200,
                       "return [document.images.length, document.title == 'run', "
                       "document.querySelector('h1').textContent.includes('img src=x')];");
  CHECK(found == nlohmann::json{0, false, true});
}

TEST_CASE("the page opens with the answer, sorts, and fits a phone with 20 variants") {
  Strings variants;
  std::vector<double> costs;
  for (int i = 0; i < 20; ++i) {
    variants.push_back(fmt::format("a-variant-with-a-long-name-{}", i));
    costs.push_back(1 + 0.1 * i);
  }
  Results results = results_with(variants);
  add_workload(results, "mild", 1, costs);
  costs[1] = 9;
  add_workload(results, "harsh", 1, costs);
  const auto found = test::in_browser(to_html(make_table(results)), 360, R"(
    const top = () => document.querySelector('.heat tbody a').textContent;
    const before = top();
    document.querySelector('.heat th[data-sort=key] button').click();
    return {before, after: top(), first: document.querySelector('section').id,
            answer: document.querySelector('.answers tr.variant .overall b').textContent,
            overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
            fetched: frames[0].performance.getEntriesByType('resource').length};)");
  CHECK(found == nlohmann::json{{"before", "mild: row0"},
                                {"after", "harsh: row0"},
                                {"first", "summary"},
                                {"answer", "3.15×"},
                                {"overflow", 0},
                                {"fetched", 0}});
}

} // namespace flagcost::output
