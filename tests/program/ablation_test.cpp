#include "program/sandbox.hpp"

namespace flagcost::test {
namespace {

// A costs 2%, B 10%, C 1% and D nothing, and A with C costs `clash` more.
Reply ablate(const Sandbox& box, int clash, const std::string& arguments) {
  box.write_study();
  box.write("app/app.c", fmt::format(R"(#include <stdio.h>
int main(void) {{
  double cost = 100;
#ifdef A
  cost *= 1.02;
#endif
#ifdef B
  cost *= 1.1;
#endif
#ifdef C
  cost *= 1.01;
#endif
#if defined A && defined C
  cost += {};
#endif
  printf("cost: %.5f\n", cost);
}})",
                                     clash));
  return box.run("study.toml --runs 4 -o r.db --ablate 'all=-DA -DB -D C -DD' " + arguments);
}

double slowdown_in(const Json& entry) {
  return entry.at("slowdown").get<double>();
}

} // namespace

TEST_CASE("an ablation shows which flag costs, and whether the costs add up") {
  const int clash = GENERATE(0, 5);
  const Sandbox box;
  const Reply reply = ablate(box, clash, "").exits(0);
  const Json ablation = reply.json().at("ablation");
  CHECK(reply.json().at("variants").size() == 10);
  CHECK(ablation.at("parts").at(1).at("name") == "-DB");
  CHECK(slowdown_in(ablation.at("parts").at(1).at("alone")) == Approx(1.1));
  CHECK(ablation.at("parts").at(3).at("alone").at("verdict") == "identical");
  const double product = 1.02 * 1.1 * 1.01;
  CHECK(slowdown_in(ablation.at("parts").at(2).at("added_last")) ==
        Approx((product + clash / 100.0) / 1.02 / 1.1));
  CHECK(slowdown_in(ablation.at("excess")) == Approx(1 + clash / 100.0 / product));
  for (const std::string format : {"table", "markdown", "html"}) {
    CHECK_THAT(
        replace_all(box.sh("flagcost report r.db --format " + format).exits(0).out, "\n", " "),
        Contains(clash > 0 ? "do not add up" : "no interaction"));
  }
}

TEST_CASE("a budget gets the largest subset by priority, confirmed by measuring it") {
  const auto [clash, subset, flags, slowdown] = GENERATE(table<int, std::string, Strings, double>(
      {{0, "subset-1", {"-O2", "-DA", "-D", "C", "-DD"}, 1.02 * 1.01},
       {5, "subset-2", {"-O2", "-DA", "-DD"}, 1.02}}));
  const Sandbox box;
  const Reply reply = ablate(box, clash, "--budget 4%").exits(0);
  CHECK(reply.json().at("ablation").at("subset") == subset);
  CHECK(reply.json().at("variants").back().at("flags") == Json(flags));
  CHECK(slowdown_in(reply.cell(subset)) == Approx(slowdown));
  CHECK_THAT(box.sh("flagcost report r.db --budget 4%").exits(0).out,
             Contains("Left out: -DB.") && !Contains("Left out: -DA"));
  box.sh("flagcost report r.db --budget 1%").exits(1);
  CHECK(box.sh("flagcost run --resume -o r.db").exits(0).json().at("ablation").at("subset") ==
        subset);
}

TEST_CASE("a built-in set is taken apart down to its catalogue entries") {
  const Json parts = Sandbox().project("--ablate debian").json().at("ablation").at("parts");
  Strings names;
  std::ranges::transform(parts, std::back_inserter(names),
                         [](const Json& part) { return part.at("name"); });
  CHECK(names == Strings{"stack-strong", "fortify-2", "-Wl,-z,relro"});
}

} // namespace flagcost::test
