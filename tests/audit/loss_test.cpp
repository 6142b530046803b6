#include "audit/diff/loss.hpp"
#include "helpers/helpers.hpp"

#include <random>

namespace flagcost::test::losses {
namespace {

// The sites of one function. An empty name stands for a function of a stripped file.
struct Counted {
  std::string name;
  std::uint32_t protected_sites = 0;
  std::uint32_t unprotected_sites = 0;
};

using Functions = std::vector<Counted>;

// What the audit would say about one mitigation in a file with these functions.
struct Build {
  Build(const std::string& mitigation, Functions functions) {
    std::ranges::sort(functions, {}, &Counted::name);
    file.functions = functions.size();
    finding.mitigation = mitigation;
    for (const auto& [name, protected_sites, unprotected_sites] : functions) {
      finding.protected_sites += protected_sites;
      finding.total_sites += protected_sites + unprotected_sites;
      finding.unprotected.insert(finding.unprotected.end(), unprotected_sites, {name});
      if (!name.empty()) {
        finding.functions.push_back({static_cast<std::uint32_t>(file.function_names.size()),
                                     protected_sites, unprotected_sites});
        file.function_names.push_back(name);
      }
    }
    finding.proofs = finding.protected_sites;
    if (finding.unprotected.empty()) {
      finding.verdict = finding.proofs > 0 ? AuditVerdict::full : AuditVerdict::no_sites;
    } else {
      finding.verdict = finding.proofs > 0 ? AuditVerdict::partial : AuditVerdict::absent;
    }
  }

  diff::Side side() const { return {file, finding}; }

  audit::FileAudit file;
  Finding finding;
};

// Gives "none", "doubt", or "loss" with the names of the functions.
std::string outcome(const Build& before, const Build& after, const diff::Demands& demands = {}) {
  const auto [loss, doubt] = diff::assess(before.side(), after.side(), demands);
  if (!loss) {
    return doubt.empty() ? "none" : "doubt";
  }
  CHECK(doubt.empty());
  Strings words{"loss"};
  words.insert(words.end(), loss->functions.begin(), loss->functions.end());
  return join(words, " ");
}

// A retpoline is in the code or not.
std::string for_retpoline(const Functions& before, const Functions& after,
                          const diff::Demands& demands = {}) {
  return outcome({"retpoline", before}, {"retpoline", after}, demands);
}

// Whether a function needs a canary is inferred.
std::string for_canary(const Functions& before, const Functions& after) {
  return outcome({"stack-protector", before}, {"stack-protector", after});
}

} // namespace

TEST_CASE("changed code is no loss") {
  const Functions full{{"a", 3}, {"b", 2}};
  CHECK(for_retpoline(full, {{"a", 1}, {"b", 9}, {"new", 4}}) == "none");
  CHECK(for_retpoline(full, {{"a", 3}}) == "none");
  CHECK(for_retpoline(full, {{"a"}, {"b"}}) == "none");
  CHECK(for_retpoline({{"a", 3}, {"b", 0, 2}}, {{"a", 3}, {"b", 0, 7}}) == "none");
  CHECK(for_retpoline({{"a", 0, 3}}, {{"a", 0, 8}, {"new", 0, 1}}) == "none");
}

TEST_CASE("a function that was protected and has an unprotected site is a loss") {
  const Functions mostly_bare{{"a", 3}, {"b", 2}, {"bare", 0, 50}};
  CHECK(for_retpoline(mostly_bare, {{"a", 3}, {"b", 0, 2}, {"bare", 0, 50}}) == "loss b");
  CHECK(for_retpoline(mostly_bare, {{"a", 3, 1}, {"b", 2}, {"bare", 0, 50}}) == "loss a");
  // A gain elsewhere does not make up for it.
  CHECK(for_retpoline(mostly_bare, {{"a", 3}, {"b", 0, 2}, {"bare", 50}}) == "loss b");
  CHECK(for_retpoline({{"a", 3}, {"b", 2}}, {{"a", 0, 3}, {"b", 0, 2}}) == "loss a b");
}

TEST_CASE("new unprotected code is a loss only where nine sites in ten were protected") {
  const auto with_new_code = [](std::uint32_t protected_sites) {
    const Counted old{"old", protected_sites, 100 - protected_sites};
    return for_retpoline({old, {"idle"}}, {old, {"idle", 0, 1}, {"new", 0, 1}});
  };
  CHECK(with_new_code(100) == "loss idle new");
  CHECK(with_new_code(90) == "loss idle new");
  CHECK(with_new_code(89) == "none");
}

TEST_CASE("without names, a loss takes a twentieth of the protected sites, or else half") {
  CHECK(for_retpoline({{"", 100, 5}}, {{"", 95, 10}}) == "loss");
  CHECK(for_retpoline({{"", 100, 5}}, {{"", 96, 9}}) == "doubt");
  CHECK(for_retpoline({{"", 100, 5}}, {{"", 60, 5}}) == "none");
  CHECK(for_retpoline({{"", 20, 80}}, {{"", 10, 90}}) == "loss");
  CHECK(for_retpoline({{"", 20, 80}}, {{"", 11, 89}}) == "none");
  CHECK(for_retpoline({{"", 1000}}, {{"", 1000, 1}}) == "loss");
}

TEST_CASE("a function is not taken for new if it may have been nameless before") {
  CHECK(for_retpoline({{"", 99, 1}}, {{"", 99}, {"named", 0, 1}}) == "none");
}

TEST_CASE("nameless sites are all new only if the old file had no unprotected one") {
  const auto is_all_new = [](const Functions& before) {
    const Build after("retpoline", {{"", 50, 50}});
    return diff::assess(Build("retpoline", before).side(), after.side()).loss.value().is_all_new;
  };
  CHECK(is_all_new({{"", 100}}));
  CHECK_FALSE(is_all_new({{"", 99, 1}}));
}

TEST_CASE("one inferred site in a changed function is a doubt, where an exact one is a loss") {
  const Functions before{{"rest", 40}, {"changed"}};
  const Functions after{{"rest", 40}, {"changed", 0, 1}};
  CHECK(for_retpoline(before, after) == "loss changed");
  CHECK(for_canary(before, after) == "doubt");
  CHECK(for_canary(before, {{"rest", 39}, {"changed", 0, 1}}) == "loss changed");
  CHECK(for_canary(before, {{"rest", 40}, {"changed", 0, 3}}) == "loss changed");
}

TEST_CASE("canaries that vanish are a loss if their functions remain") {
  const Functions before{{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}};
  CHECK(for_canary(before, {{"a"}, {"b"}, {"c"}, {"d"}}) == "loss a b c d");
  CHECK(for_canary(before, {{"a"}}) == "none");
  CHECK(for_canary({{"", 30}}, {{"", 0}}) == "loss");
  CHECK(for_canary({{"", 30}}, {{"", 9}}) == "doubt");
  CHECK(for_canary({{"", 30}}, {{"", 10}}) == "none");
}

TEST_CASE("what the audit can no longer see is a doubt, with the audit's reason") {
  const Build before("fortify", {{"a", 5}});
  Build after = before;
  after.finding.verdict = AuditVerdict::unverifiable;
  after.finding.note = "the reason";
  CHECK(diff::assess(before.side(), after.side()).doubt == "the reason");
  CHECK(outcome(before, after, {.no_more_gaps = {"fortify"}}) == "loss");

  Build stripped("fortify", {{""}});
  stripped.finding = {{.reach = Reach::needs_names}, "fortify", "it has no names"};
  CHECK(diff::assess(before.side(), stripped.side()).doubt == "it has no names");
  CHECK(outcome(stripped, stripped) == "doubt");
  CHECK(outcome({"fortify", {{"a", 0, 5}}}, stripped) == "none");
}

TEST_CASE("each new unsafe library path is a loss, unless only its version is new") {
  const Build before("safe-rpath", {{"/tmp/app-1.0", 0, 1}});
  CHECK(outcome(before, {"safe-rpath", {{"/tmp/app-1.1", 0, 1}}}) == "none");
  CHECK(outcome(before, {"safe-rpath", {{"/tmp/other", 0, 1}}}) == "loss /tmp/other");
  CHECK(outcome({"safe-rpath", {}}, before) == "loss /tmp/app-1.0");
}

TEST_CASE("each demand makes a loss of its own kind of change, for the mitigation that it names") {
  const Functions before{{"", 10, 90}};
  const std::vector<Functions> changes{{{"", 0, 90}}, {{"", 9, 90}}, {{"", 10, 91}}};
  const auto outcomes = [&](const diff::Demands& demands) {
    return transformed(changes, [&](auto& after) { return for_retpoline(before, after, demands); });
  };
  CHECK(outcomes({}) == Strings{"none", "none", "none"});
  CHECK(outcomes({{"ibt"}, {"ibt"}, {"ibt"}}) == Strings{"none", "none", "none"});
  CHECK(outcomes({.some_site = {"retpoline"}}) == Strings{"loss", "none", "none"});
  CHECK(outcomes({.no_fewer_sites = {"retpoline"}}) == Strings{"none", "loss", "none"});
  CHECK(outcomes({.no_more_gaps = {"retpoline"}}) == Strings{"none", "none", "loss"});
}

TEST_CASE("the same source may lose its last retpoline site, but not its last canary") {
  for (const std::string name : {"retpoline", "stack-protector"}) {
    const Build before(name, {{"a", 1}, {"b", 1}});
    const Build after(name, {{"a"}, {"b"}});
    const std::string expected = name == "retpoline" ? "none" : "loss";
    CHECK(outcome(before, after, {.some_site = {name}}) == expected);
    CHECK(outcome(before, after, {.no_more_gaps = {name}}) == expected);
  }
}

TEST_CASE("in any file, protecting a function is no loss, and the way back is one that names it") {
  const std::string mitigation = GENERATE("retpoline", "stack-protector");
  const diff::Demands all{{mitigation}, {mitigation}, {mitigation}};
  std::mt19937 random(1);
  const auto below = [&](unsigned limit) { return static_cast<std::uint32_t>(random() % limit); };
  for (int round = 0; round < 500; ++round) {
    Functions functions;
    for (std::uint32_t number = below(12); number > 0; --number) {
      functions.push_back({below(3) == 0 ? "" : fmt::format("f{}", number), below(2) * below(30),
                           below(2) * below(5)});
    }
    const std::uint32_t sites = 1 + below(3);
    functions.push_back({"chosen", 0, sites});
    const Build weaker(mitigation, functions);
    functions.back() = {"chosen", sites, 0};
    const Build stronger(mitigation, functions);
    INFO("round " << round);
    REQUIRE(outcome(weaker, weaker, all) == "none");
    REQUIRE(outcome(weaker, stronger, all) == "none");
    REQUIRE(outcome(stronger, weaker) == "loss chosen");
  }
}

} // namespace flagcost::test::losses
