#include "audit/audit_folder.hpp"
#include "audit/command.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::test {
namespace {

audit::FileAudit file_with_hostile_names(const std::string& path) {
  const audit::Site site{
      "run\x1b[2J\xff" + std::string(200, 'x'), 4521, audit::Owner::program, "src/vm.c", 40,
      "plain indirect branch; add a flag"};
  return {.path = path,
          .needed = {"libz\n.so"},
          .findings = {{.mitigation = "retpoline",
                        .verdict = AuditVerdict::partial,
                        .protected_sites = 7,
                        .total_sites = 9,
                        .unprotected = {site},
                        .outside = {{audit::Owner::plt, 0, 4}}}}};
}

Captured audit_command(const AuditFolder& box, const std::string& arguments) {
  return shell(box / ".", "'" + (build_root() / "bin/flagcost").string() + "' audit " + arguments);
}

} // namespace

TEST_CASE("a requirement passes on full and no-sites, and on enough of the sites") {
  using enum AuditVerdict;
  const auto passes = [](AuditVerdict kind, unsigned some, unsigned all, const char* text) {
    return audit::meets({"sls", kind, some, all}, audit::parse_requirement(text));
  };
  CHECK(passes(full, 3, 3, "sls"));
  CHECK(passes(no_sites, 0, 0, "sls"));
  CHECK_FALSE(passes(partial, 999'999, 1'000'000, "sls"));
  CHECK(passes(partial, 29, 100, "sls:29"));
  CHECK(passes(partial, 999, 1000, "sls:99.9%"));
  CHECK_FALSE(passes(partial, 28, 100, "sls:29"));
  CHECK_FALSE(passes(absent, 0, 3, "sls:1"));
  CHECK_FALSE(passes(unverifiable, 3, 3, "sls:0"));
  CHECK_THROWS_WITH(audit::parse_requirement("slss"), Catch::Contains("did you mean 'sls'"));
  for (const char* text : {"sls:", "sls:101", "sls:-1", "sls:nan", "sls:5:5"}) {
    CHECK_THROWS_WITH(audit::parse_requirement(text), Catch::Contains("from 0 to 100"));
  }
}

TEST_CASE("the table lists sites, fits its width and passes on no control character") {
  const auto table = audit::to_table({.files = {file_with_hostile_names("a.out")}}, {}, false);
  for (const char* part :
       {"7/9   plt 0/4", "0x11a9", "vm.c:40", "add a flag", "and 1 more", "libz"}) {
    CHECK_THAT(table, Catch::Contains(part));
  }
  CHECK(table.find_first_of("\x1b\xff") == std::string::npos);
  audit::Report many;
  for (int i = 0; i < 7; ++i) {
    many.files.push_back(
        file_with_hostile_names(std::string(40, 'd') + "/app" + std::to_string(i)));
  }
  const auto side_by_side = audit::to_table(many, {}, false);
  CHECK_THAT(side_by_side,
             Catch::Contains("partial 7/9  partial 7/9") && Catch::Contains("[7] app6"));
  for (const std::string& line : lines(table + side_by_side)) {
    CHECK(display_width(line) <= 100);
  }
}

TEST_CASE("the JSON has the documented fields, whatever bytes a name holds") {
  const auto json =
      nlohmann::json::parse(audit::to_json({.files = {file_with_hostile_names("a.out")}}));
  CHECK(json.at("format") == 1);
  CHECK(json.at("files").at(0).at("path") == "a.out");
  const auto& retpoline = json["files"][0].at("mitigations").at("retpoline");
  CHECK(retpoline.at("verdict") == "partial");
  CHECK(retpoline.at("protected") == 7);
  CHECK(retpoline.at("total") == 9);
  CHECK(retpoline.at("outside").at("plt").at("total") == 4);
  const auto& site = retpoline.at("unprotected").at(0);
  CHECK(site.at("address") == 4521);
  CHECK(site.at("origin") == "program");
  CHECK(site.at("line") == 40);
}

TEST_CASE("the command's exit status follows its gate and its input") {
  const AuditFolder box;
  box.run("mkdir -p bin/deep none && gcc -O2 probe.c -o plain && cp probe.c bin && "
          "gcc -O2 -mindirect-branch=thunk probe.c -o bin/deep/hard");
  const auto status = [&](const std::string& arguments) {
    return describe(audit_command(box, arguments).outcome);
  };
  CHECK(audit_command(box, "plain").ok());
  CHECK(audit_command(box, "bin --require retpoline").ok());
  CHECK(status("bin --require retpoline --scope all") == "exited with status 1");
  CHECK(status("bin plain --require retpoline --format json") == "exited with status 1");
  CHECK_THAT(audit_command(box, "plain --require retpoline").out,
             Catch::Contains("FAIL  retpoline in plain: absent") && Catch::Contains("tail_call"));
  for (const char* arguments : {"probe.c", "none", "missing", "plain --require nothing"}) {
    CHECK(status(arguments) == "exited with status 2");
    CHECK(audit_command(box, arguments).out.empty());
  }
  box.run("head -c 500 plain > bin/cut");
  const Captured mixed = audit_command(box, "bin --require retpoline");
  CHECK(describe(mixed.outcome) == "exited with status 2");
  CHECK_THAT(mixed.err, Catch::Contains("bin/cut is truncated"));
  CHECK_THAT(mixed.out, Catch::Contains("bin/deep/hard"));
}

} // namespace flagcost::test
