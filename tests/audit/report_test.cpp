#include "audit/audit_folder.hpp"
#include "base/support/terminal.hpp"
#include "helpers/browser.hpp"

namespace flagcost::test {
namespace {

// It has a function with a name that is markup, an escape and not UTF-8, in a file of such a name.
void make_hostile_package(const AuditFolder& box) {
  box.write("h.c", "void use(char*); void bare(void) { char a[99]; use(a); }");
  box.write("names", "bare <img/src=x/onerror=document.title='run'>|[a](b)\x1b[2J\xff" +
                         std::string(200, 'x') + "\n");
  box.run(
      "mkdir -p p && gcc -O2 -g -c h.c && objcopy --redefine-syms names h.o && "
      "gcc -O2 -g -fstack-protector-strong probe.c h.o -o 'p/<b>é @you|%.x' && "
      "gcc -O2 -no-pie probe.c -o p/plain && printf 'hsqs' > 'p/<i>.snap' && tar -C p -cf p.tar .");
}

} // namespace

TEST_CASE("the table lists sites, fits its width and passes on no control character") {
  const AuditFolder box;
  make_hostile_package(box);
  const std::string table = box.flagcost("audit p/*.x").exits(0).out;
  for (const char* part : {"4/5", "plt 0/", "h.c:1", "-fstack-protector-strong", "libc.so.6"}) {
    CHECK_THAT(table, Catch::Contains(part));
  }
  CHECK(table.find_first_of("\x1b\xff") == std::string::npos);
  box.run("mkdir a-folder-with-a-long-name && for i in 1 2 3 4 5 6 7; do cp p/*.x "
          "a-folder-with-a-long-name/app$i; "
          "done");
  const std::string side_by_side = box.flagcost("audit a-folder*").exits(0).out;
  CHECK_THAT(side_by_side, Catch::Contains("partial 4/5") && Catch::Contains("[7] app7"));
  for (const std::string& line : lines(table + side_by_side)) {
    CHECK(display_width(line) <= 100);
  }
}

TEST_CASE("an audit concludes with what is there in full, in part and not at all") {
  const AuditFolder box;
  make_hostile_package(box);
  const std::string table = box.flagcost("audit p/*.x").exits(0).out;
  CHECK_THAT(table.substr(table.rfind("\n\n")),
             Catch::Contains("- Only in part: stack-protector (4/5)") &&
                 Catch::Contains("- Not found: lfence-after-load"));
  const std::string markdown = box.flagcost("audit p.tar --format markdown").exits(0).out;
  CHECK_THAT(markdown.substr(0, markdown.find("###")),
             Catch::Contains("pie (full in 1 of 2)") && Catch::Contains("leaves out 1 file"));
}

TEST_CASE("the JSON has the documented fields, whatever bytes a name holds") {
  const AuditFolder box;
  make_hostile_package(box);
  const auto json = box.flagcost("audit p.tar --format json").exits(0).json();
  CHECK(json.at("format") == 1);
  const auto& file = json.at("files").at(0);
  CHECK(file.at("path") == "p.tar!<b>é @you|%.x");
  CHECK(file.at("sha256") == must_run(box / "p", "sha256sum *.x").substr(0, 64));
  CHECK_THAT(must_run(box / "p", "readelf -n *.x"),
             Catch::Contains(file.at("build_id").get<std::string>()));
  const auto& canary = file.at("mitigations").at("stack-protector");
  CHECK(canary.at("verdict") == "partial");
  CHECK(canary.at("protected") == 4);
  CHECK(canary.at("total") == 5);
  CHECK(file["mitigations"].at("retpoline").at("outside").at("plt").at("total") > 0);
  const auto& site = canary.at("unprotected").at(0);
  CHECK(site.at("address") > 0);
  CHECK(site.at("origin") == "program");
  CHECK(site.at("line") == 1);
}

TEST_CASE("the command's exit status follows its gate and its input") {
  const AuditFolder box;
  box.run("mkdir -p bin/deep none && gcc -O2 probe.c -o plain && cp probe.c bin && "
          "gcc -O2 -mindirect-branch=thunk probe.c -o bin/deep/hard");
  box.flagcost("audit plain").exits(0);
  box.flagcost("audit bin --require retpoline").exits(0);
  box.flagcost("audit bin --require retpoline --scope all").exits(1);
  CHECK(each(box.flagcost("audit bin plain --require retpoline --require pie --format json")
                 .exits(1)
                 .json()
                 .at("requirements"),
             "passed") == "true false true true");
  CHECK_THAT(box.flagcost("audit plain --require retpoline").out,
             Catch::Contains("FAIL  retpoline in plain: absent") && Catch::Contains("tail_call"));
  for (const std::string arguments : {"probe.c", "none", "missing", "plain --require nothing"}) {
    CHECK(box.flagcost("audit " + arguments).exits(2).out.empty());
  }
  for (const std::string path : {"probe.c", "none", "missing"}) {
    CHECK(box.flagcost("audit --format json " + path).exits(2).json().at("errors").size() == 1);
    CHECK(box.flagcost("diff --format json plain " + path).exits(2).json().at("errors").size() ==
          1);
  }
  box.run("head -c 500 plain > bin/cut");
  const Answer mixed = box.flagcost("audit bin --require retpoline").exits(2);
  CHECK_THAT(mixed.err, Catch::Contains("bin/cut is truncated"));
  CHECK_THAT(mixed.out, Catch::Contains("bin/deep/hard"));
}

TEST_CASE("many files get a summary, with the worst of them") {
  const AuditFolder box;
  box.run("mkdir bin && gcc -O2 -fstack-protector-strong probe.c -o app && for i in $(seq 10); do "
          "cp app bin/$i; done && "
          "gcc -O2 probe.c -o bin/bad && gcc -O2 -no-pie probe.c -o bin/worse");
  const std::string table = box.flagcost("audit bin").exits(0).out;
  CHECK(lines(table).size() < 60);
  CHECK_THAT(
      table,
      Catch::Matches(
          R"([\s\S]*stack-protector +10 +- +2 [\s\S]*bin/worse\n +lacks stack-protector, pie\n +bin/bad\n[\s\S]*)"));
  const auto summary =
      box.flagcost("audit bin --summary --format json").exits(0).json().at("summary");
  CHECK(summary.at("files") == 12);
  CHECK(summary.at("mitigations").at("pie").at("absent") == 1);
  CHECK(each(summary.at("worst"), "path") == "bin/worse bin/bad");
  CHECK(box.flagcost("audit app --summary --format json").exits(0).out.size() < 10'000);
  const std::string gated = box.flagcost("audit bin --require pie").exits(1).out;
  CHECK_THAT(gated, Catch::Contains("Failures\n  bin/worse\n    pie") &&
                        Catch::EndsWith("1 of 12 checks failed.\n"));
}

// No package has SARIF's schema. `scripts/check downloads` fetches it and sets SARIF_SCHEMA.
TEST_CASE("SARIF names each finding's place, and its fingerprints outlast a release") {
  const AuditFolder box;
  make_hostile_package(box);
  box.write("policy.toml", "[[require]]\nmitigations = ['pie', "
                           "'stack-protector']\n[[waive]]\npaths = 'plain'\nreason = 'old'\n");
  const auto valid_run = [&](const std::string& arguments, int status) {
    const Answer answer = box.flagcost(arguments + " --format sarif").exits(status);
    if (std::getenv("SARIF_SCHEMA")) {
      box.write("log.sarif", answer.out);
      box.run(R"(/usr/bin/python3 -m jsonschema -i log.sarif "$SARIF_SCHEMA")");
    }
    return answer.json().at("runs").at(0);
  };
  const auto run = valid_run("audit p.tar --policy policy.toml", 1);
  CHECK(each(run.at("results"), "ruleId") == "stack-protector not-audited");
  CHECK(run.at("properties").at("excused") == 2);
  const auto& place = run["results"][0].at("relatedLocations").at(0).at("physicalLocation");
  CHECK(place.at("artifactLocation").at("uri") == "h.c");
  CHECK(place.at("region").at("startLine") == 1);
  CHECK(run.at("artifacts").at(0).at("location").at("uri") ==
        "p.tar!%3Cb%3E%C3%A9%20%40you%7C%25.x");
  CHECK(run["artifacts"][0].at("hashes").at("sha-256").get<std::string>().size() == 64);
  CHECK(valid_run("audit missing", 2).at("invocations").at(0).at("executionSuccessful") == false);
  CHECK(each(valid_run("diff p/*.x p/plain", 1).at("results"), "ruleId") == "stack-protector pie");

  box.run("mkdir 1 2 && gcc -O2 -shared -fPIC probe.c -o 1/liba.so.1.0 && gcc -O1 -shared -fPIC "
          "probe.c -o 2/liba.so.1.1");
  const auto fingerprints = [&](const std::string& folder) {
    const auto log =
        box.flagcost("audit --require stack-protector --format sarif " + folder).exits(1).json();
    const auto& results = log["runs"][0].at("results");
    REQUIRE(results.size() == 1);
    return std::pair(results[0].at("partialFingerprints").at("primaryLocationLineHash").dump(),
                     results[0].at("locations")[0].at("physicalLocation").dump());
  };
  CHECK(fingerprints("1") == fingerprints("2"));
  CHECK_THAT(fingerprints("1").second, Catch::Contains(R"("liba.so")"));

  box.run("mkdir many && seq -f many/%g.so 400 | xargs sh -c 'tee \"$@\" <1/liba.so.1.0 "
          ">/dev/null' sh && "
          "gcc -O2 -shared -fPIC -fstack-protector probe.c -o many/z.so");
  const auto capped = valid_run("audit many", 0);
  CHECK(capped.at("results").size() == 5000);
  CHECK(capped["results"][0].at("level") == "warning");
  CHECK_THAT(capped.at("invocations").dump(), Catch::Contains("only the gravest 5000"));
}

TEST_CASE("a report on an image states its tag and digest, and groups failures by package") {
  const AuditFolder box;
  box.write("root/var/lib/dpkg/info/tools:amd64.list", "/.\n/bin/one\n/bin/two\n");
  box.write("root/lib/apk/db/installed", "P:extra\nF:opt\nR:three\n\nP:other\nF:usr\nR:three\n");
  box.run("mkdir -p root/usr/bin root/opt && ln -s usr/bin root/bin && gcc -O2 -w -no-pie probe.c "
          "-o root/opt/three && "
          "for name in one two 1 2 3 4 5 6 7; do cp root/opt/three root/usr/bin/$name; done && tar "
          "-C root -cf layer.tar . && "
          "umoci init --layout image && umoci new --image image:v7 && umoci raw add-layer --image "
          "image:v7 layer.tar && tar -C image -cf image.tar .");
  box.write("p.toml",
            "[[require]]\nmitigations = 'pie'\n[[waive]]\npaths = '[1-7]'\nreason = 'old'\n");
  const std::string audit = "audit image.tar --policy p.toml ";
  const auto report = box.flagcost(audit + "--format json").exits(1).json();
  CHECK(distinct(split(each(report.at("files"), "package"), ' ')) ==
        Strings{"extra", "null", "tools"});
  const std::string digest(
      trim(must_run(box / "image", "jq -r '.manifests[0].digest' index.json")));
  CHECK(report.at("inputs").at(0).at("digest") == digest);
  CHECK_THAT(box.flagcost(audit + "--format markdown").exits(1).out,
             Catch::Contains(digest) && Catch::Contains("v7") && Catch::Contains("7 waived") &&
                 Catch::Contains(must_run(box / ".", "sha256sum image.tar").substr(0, 64)));
  CHECK_THAT(box.flagcost(audit).exits(1).out,
             Catch::Contains("usr/bin/one: absent 0/1; usr/bin/two: absent 0/1"));
}

TEST_CASE("an audit's Markdown and page keep names as text, and the page sorts and filters") {
  const AuditFolder box;
  make_hostile_package(box);
  const std::string hash = must_run(box / "p", "sha256sum plain").substr(0, 64);
  for (const std::string command :
       {"audit p.tar --require stack-protector", "diff p/*.x p/plain"}) {
    const std::string markdown = box.flagcost(command + " --format markdown").exits(1).out;
    CHECK_THAT(markdown, Catch::Contains(hash) && Catch::Contains("flagcost 1.") &&
                             Catch::Contains("copy_text"));
    CHECK(markdown.find_first_of("<\x1b\xff") == std::string::npos);
  }
  const auto found = in_browser(
      box.flagcost("audit p.tar --require stack-protector --format html").exits(1).out, 1200, R"(
    const shown = () => Array.from(document.querySelectorAll('#files tbody tr'))
      .filter(row => row.offsetHeight > 0).map(row => row.cells[0].textContent.slice(6, 9)).join();
    const filter = (field, value) => {
      document.querySelector(field).value = value;
      document.querySelector('form').dispatchEvent(new Event('input'));
      return shown();
    };
    const found = {first: shown(), text: document.body.textContent.includes('onerror=document.title'),
                   tags: document.querySelectorAll('img, td b, td i').length, title: document.title};
    Array.from(document.querySelectorAll('#files th')).find(th => th.textContent == 'pie').click();
    found.sorted = shown();
    found.typed = filter('input', 'YOU');
    filter('input', '');
    found.chosen = filter('select', Array.from(document.querySelectorAll('option')).find(o => o.text == 'pie: absent (1)').value);
    return found;)");
  CHECK(found.at("text") == true);
  CHECK(found.at("tags") == 0);
  CHECK(found.at("title") == "Audit of p.tar");
  CHECK(found.at("sorted").get<std::string>().starts_with("pla,"));
  CHECK(found.at("first").get<std::string>().ends_with(",pla"));
  CHECK(found.at("typed").get<std::string>() + ",pla" == found.at("first").get<std::string>());
  CHECK(found.at("chosen") == "pla");
}

} // namespace flagcost::test
