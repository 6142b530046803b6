#include "program/sandbox.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

namespace flagcost::test {

TEST_CASE("the JSON report has the documented fields") {
  const Sandbox box;
  box.write_study();
  const Reply reply =
      box.run("study.toml --runs 6 --label quiet -v baseline -v slow -v retpoline").exits(0);
  const Json report = reply.json();
  CHECK(report.at("format") == 1);
  CHECK(report.at("baseline") == "baseline");
  CHECK(report.at("label") == "quiet");
  CHECK(report.at("variants").at(1).at("name") == "slow");
  CHECK(report.at("variants").at(1).at("flags") == Json{"-O2", "-DCOST=150"});
  const Json& row = report.at("rows").at(0);
  CHECK(row.at("workload") == "app");
  CHECK(row.at("metric") == "cost");
  CHECK(row.at("unit") == "ms");
  CHECK(row.at("better") == "lower");

  const Json slow = reply.cell("slow");
  CHECK(slow.at("status") == "ok");
  CHECK(slow.at("value") == 150);
  CHECK(slow.at("se") == 0);
  CHECK(slow.at("n") == 6);
  CHECK(slow.at("samples") == Json(std::vector<double>(6, 150)));
  CHECK(slow.at("slowdown").get<double>() == Approx(1.5));
  CHECK(slow.at("ci").at(0) <= slow.at("slowdown"));
  CHECK(slow.at("ci").at(1) >= slow.at("slowdown"));
  CHECK(slow.at("verdict") == "slower");
  CHECK(slow.at("audit").is_null());
  CHECK(reply.cell("retpoline").at("audit") == "full");
  CHECK(reply.cell("retpoline").at("verdict") == "same");
  CHECK(report.at("geomean").at("slow").at("slowdown").get<double>() == Approx(1.5));
  CHECK(report.at("geomean").at("slow").at("rows") == 1);
}

TEST_CASE("report prints the same again and leaves the file alone") {
  const Sandbox box;
  box.write_study();
  const Reply table = box.run("study.toml -o r.db --format table").exits(0);
  const std::string bytes = read_file(box / "r.db");
  CHECK(box.sh("flagcost report r.db").exits(0).out == table.out);
  const Reply rebased = box.sh("flagcost report r.db --baseline slow --format json").exits(0);
  CHECK(rebased.cell("baseline").at("slowdown").get<double>() == Approx(1 / 1.5));
  CHECK_THAT(box.run("study.toml -o r.db").exits(2).err, Contains("never overwritten"));
  CHECK(read_file(box / "r.db") == bytes);
}

TEST_CASE("report refuses foreign, truncated and newer files") {
  const Sandbox box;
  box.write_study();
  box.run("study.toml -o newer.db").exits(0);
  const std::string bytes = read_file(box / "newer.db");
  box.write("cut.db", bytes.substr(0, bytes.size() / 2));
  box.write("empty.db", "");
  box.write("other.db", "");
  SQLite::Database(box / "other.db", SQLite::OPEN_READWRITE).exec("CREATE TABLE t (x)");
  SQLite::Database(box / "newer.db", SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 99");
  for (const auto& [file, words] : {std::pair{"study.toml", "not a flagcost result"},
                                    {"empty.db", "not a flagcost result"},
                                    {"other.db", "not a flagcost result"},
                                    {"cut.db", "damaged"},
                                    {"newer.db", "newer flagcost"},
                                    {"absent.db", "No such file"}}) {
    const Reply reply = box.sh(fmt::format("flagcost report {}", file)).exits(2);
    CHECK_THAT(reply.err, Contains(file) && Contains(words));
    CHECK(reply.out.empty());
  }
}

TEST_CASE("labels of several files become columns, in every format") {
  const Sandbox box;
  box.write_study();
  box.run("study.toml -o default.db").exits(0);
  box.sh("sed -i s/100/80/ app/app.c").exits(0);
  CHECK_THAT(box.run("study.toml -o off.db --label mitigations=off").exits(0).err,
             Contains("not started with"));
  const Reply reply = box.sh("flagcost report default.db off.db --format json").exits(0);
  CHECK(reply.cell("mitigations=off").at("slowdown").get<double>() == Approx(0.8));
  CHECK(reply.cell("mitigations=off").at("basis") == "unpaired");
  CHECK(reply.cell("default/slow").at("basis") == "paired");
  CHECK_THAT(reply.json().at("warnings").dump(), Contains("version differs"));
  for (const std::string format :
       {"table", "brief", "markdown", "csv", "json", "html", "svg", "pts"}) {
    const std::string text = box.sh("flagcost report default.db off.db --baseline mitigations=off "
                                    "-v default --sort impact --format " +
                                    format)
                                 .exits(0)
                                 .out;
    const std::string slowdown = format == "brief" ? "+25.0%" : "1.2";
    CHECK_THAT(text, Contains(format == "pts" ? "<Value>80<" : slowdown) && !Contains("1.87") &&
                         !Contains("1.88"));
  }
  CHECK(lines(box.sh("flagcost report default.db --format csv --samples").exits(0).out).size() ==
        5);
  CHECK_THAT(box.sh("cp off.db copy.db; flagcost report off.db copy.db").exits(2).err,
             Contains("the same as"));
}

TEST_CASE("a budget gates the exit status, and a failed cell wins over it") {
  const Sandbox box;
  box.write_study();
  CHECK_THAT(box.run("study.toml --runs 6 -o r.db --budget 3%").exits(1).err,
             Contains("over budget"));
  box.sh("flagcost report r.db --budget 60%").exits(0);
  const Json gate =
      box.sh("flagcost report r.db --budget 49% --format json").exits(1).json()["gate"];
  CHECK(gate.at("budget") == 0.49);
  CHECK(gate.at("passed") == false);
  CHECK(gate.at("failures").at(0).at("variant") == "slow");
  CHECK(gate.at("failures").at(0).at("metric") == "cost");
  box.run("study.toml --runs 1 --budget 60%").exits(1);
  box.run("study.toml -v slow --budget 60%").exits(1);
  box.run("study.toml --budget 3% -v baseline -v slow -v bad=-DSTATUS=1").exits(3);
}

TEST_CASE("size and memory have budgets of their own") {
  const Sandbox box;
  box.write_study();
  const Json gate = box.run("study.toml --runs 6 -o r.db -v baseline -v stack-all --budget-size 0%")
                        .exits(1)
                        .json()["gate"];
  CHECK(gate.at("failures").at(0).at("metric") == "code size");
  box.sh("flagcost report r.db --budget-size 200% --budget-memory 100%").exits(0);
  box.sh("flagcost report r.db --budget 3% --budget-on mean").exits(0);
  box.sh("flagcost report r.db --budget-on mean").exits(2);
}

TEST_CASE("a title is stored with the study, and advice on a posted report goes to its author") {
  const Sandbox box;
  box.write_study();
  box.run("study.toml -o r.db --title 'Our parser' -v baseline -v bad=-fno-such-flag").exits(3);
  CHECK(box.sh("flagcost report r.db --format brief").out.starts_with("Our parser\n"));
  CHECK(box.sh("flagcost report r.db --title Other --format json").json().at("title") == "Other");
  const Reply broken = box.run("study.toml --format markdown -v baseline -v bad=-DCOST=}").exits(3);
  CHECK_THAT(broken.out, Contains("build-failed") && !Contains("build.log"));
  CHECK_THAT(broken.err, Contains("build.log"));
}

TEST_CASE("the table fits 100 columns and has no colour in a pipe") {
  const Sandbox box;
  box.write_study();
  const Reply reply = box.run("study.toml --format table -v baseline -v lvi-branch -v lvi-all "
                              "-v retpoline+stack-strong -v slh -v slow -v bad=-DRESULT=1")
                          .exits(3);
  CHECK_THAT(reply.out, Contains("-mindirect-branch=thunk") && Contains("wrong-output"));
  CHECK_THAT(reply.out + reply.err, !Contains("\x1b") && !Contains("\r"));
  for (const auto& line : lines(reply.out)) {
    INFO(line);
    CHECK(std::ranges::count_if(line, [](char byte) { return (byte & 0xC0) != 0x80; }) <= 100);
  }
}

} // namespace flagcost::test
