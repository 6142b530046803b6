// A baseline accepts today's findings, and only ever gets tighter. `diff` takes a policy.
#include "audit/audit_folder.hpp"

namespace flagcost::test::baselines {
namespace {

using Catch::Contains;

// Builds `target` from twelve objects with one function each. Those in `bare` get no canary.
void build_library(const AuditFolder& box, const std::string& target, const std::string& bare,
                   const std::string& options = "") {
  box.write("part.c", R"(int puts(const char*); void use(char*);
#define TEXT(n) "part " #n
#define NAME(n) part##n
#define DEFINE(n) __attribute__((visibility("hidden"))) int NAME(n)(void) { char s[64]; use(s); return puts(TEXT(n)); }
#define EXPANDED(n) DEFINE(n)
EXPANDED(N)
)");
  box.write("pad.c", "int pad(int* all) { return all[PAD] + all[PAD * 999]; }\n");
  box.run(fmt::format(
      R"sh(for n in $(seq 12); do flag=-fstack-protector-strong; case " {1} " in *" $n "*) flag=-fno-stack-protector;; esac
[ -e $n$flag.o ] || gcc -O2 -fPIC -DN=$n $flag -c part.c -o $n$flag.o; set -- "$@" $n$flag.o; done
mkdir -p "$(dirname '{0}')" && gcc -O2 -fPIC -shared -DPAD=0 {2} pad.c "$@" -o '{0}')sh",
      target, bare, options));
}

} // namespace

TEST_CASE("a baseline accepts its findings in the next release, and none that is new or worse") {
  const std::string strip = GENERATE("-s", "");
  const AuditFolder box;
  const std::string gate = " --require stack-protector --require bind-now ";
  const std::string accept = gate + "--baseline 'my baseline.toml'";
  build_library(box, "1/lib/libé x.so.1.0", "3", strip);
  box.flagcost("audit 1" + gate).exits(1);
  CHECK_THAT(box.flagcost("audit 1" + gate + "--write-baseline 'my baseline.toml'").exits(0).out,
             Contains("now holds 2 findings"));
  const std::string written = read_file(box / "my baseline.toml");
  CHECK_THAT(written, Contains("partial 11/12") && Contains(strip.empty() ? "part3" : "'#"));
  box.write("my baseline.toml", "\xEF\xBB\xBF" + replace_all(written, "\n", "\r\n"));

  build_library(box, "2/lib/libé x.so.1.1", "3", strip + " -UPAD -DPAD=77 -falign-functions=256");
  const auto same = box.flagcost("audit 2 --format json" + accept).exits(0).json();
  CHECK(same.at("gate").at("excused").at("baseline") == 2);
  CHECK(same.at("gate").at("can_be_tightened").empty());

  for (const char* bare :
       {"3 7", "3 12", "1 2 3 4 5 6 7 8 9 10 11", "1 2 3 4 5 6 7 8 9 10 11 12"}) {
    INFO(bare);
    build_library(box, "3/lib/libé x.so.1.1", bare, strip);
    CHECK_THAT(box.flagcost("audit 3" + accept).exits(1).out,
               Contains("worse than the baseline's"));
  }
  if (strip.empty()) { // the counts are the same, and only the new gap is shown
    build_library(box, "3/lib/libé x.so.1.1", "3 7");
    CHECK_THAT(box.flagcost("audit 3" + accept).exits(1).out,
               Contains("part7") && !Contains("part3"));
    build_library(box, "3/lib/libé x.so.1.1", "7");
    box.flagcost("audit 3" + accept).exits(1);
  }
  box.run("cp 2/lib/* 2/lib/libother.so");
  box.flagcost("audit 2" + accept).exits(1);
}

TEST_CASE("a baseline says when it can be tightened, and is never loosened by its own gate") {
  const AuditFolder box;
  const std::string both = " --require stack-protector --baseline b.toml --write-baseline b.toml";
  build_library(box, "a/l.so", "3 4");
  box.flagcost("audit a --require stack-protector --write-baseline b.toml").exits(0);
  const std::string loose = read_file(box / "b.toml");
  build_library(box, "a/l.so", "3 4 5");
  CHECK_THAT(box.flagcost("audit a" + both).exits(1).err, Contains("was not written"));
  CHECK(read_file(box / "b.toml") == loose);
  build_library(box, "a/l.so", "3");
  CHECK_THAT(box.flagcost("audit a --require stack-protector --baseline b.toml").exits(0).err,
             Contains("can be tightened") && Contains("stack-protector in l.so"));
  box.flagcost("audit a" + both).exits(0);
  build_library(box, "a/l.so", "3 4");
  box.flagcost("audit a --require stack-protector --baseline b.toml").exits(1);
}

TEST_CASE("a baseline guards a file that is mostly unprotected, and one that has no verdict") {
  const AuditFolder box;
  const std::string gate = "audit a --require stack-protector --baseline b.toml";
  build_library(box, "a/l.so", "1 2 3 4 5 6 7 8", "-s");
  box.write("a/tool-1.wasm", std::string("\0asm\1\0\0\0", 8));
  box.flagcost("audit a --require stack-protector --write-baseline b.toml").exits(0);
  box.run("mv a/tool-1.wasm a/tool-2.wasm");
  CHECK_THAT(box.flagcost(gate).exits(0).out, Contains("2 in the baseline"));
  box.run("cp a/tool-2.wasm a/other.wasm");
  box.flagcost(gate).exits(1);
  box.run("rm a/other.wasm");
  build_library(box, "a/l.so", "1 2 3 4 5 6 7 8 9", "-s");
  box.flagcost(gate).exits(1);
}

TEST_CASE("what a baseline accepts of one file does not pass to another") {
  const AuditFolder box;
  const std::string gate = "audit a --require stack-protector --baseline b.toml";
  build_library(box, "a/l.so.1", "3");
  build_library(box, "a/l.so.3", "");
  box.flagcost("audit a --require stack-protector --write-baseline b.toml").exits(0);
  box.run("mv a/l.so.1 a/l.so.3");
  box.flagcost(gate).exits(1);
  box.flagcost("audit a --require stack-protector --write-baseline b.toml").exits(0);
  box.run("mv a/l.so.3 a/other.so");
  box.flagcost(gate).exits(1);
}

TEST_CASE(
    "a baseline accepts neither a proven gap for an unverifiable one, nor a further search path") {
  const AuditFolder box;
  const std::string link = "gcc -O2 -w probe.c -o app ";
  box.run(link + "-static -s -D_FORTIFY_SOURCE=2 && ln -s real.toml b.toml && touch real.toml");
  box.flagcost("audit app --require fortify --write-baseline b.toml").exits(0);
  CHECK(fs::is_symlink(box / "b.toml"));
  box.run(link);
  box.flagcost("audit app --require fortify --baseline b.toml").exits(1);

  const std::string odd_path = "-Wl,-rpath,/tmp/\xff/1";
  box.run(link + odd_path);
  box.flagcost("audit app --require safe-rpath --write-baseline b.toml").exits(0);
  box.flagcost("audit app --require safe-rpath --baseline b.toml").exits(0);
  box.run(link + odd_path + ":/tmp/\xff/2");
  box.flagcost("audit app --require safe-rpath --baseline b.toml").exits(1);
}

TEST_CASE("without a gate, a baseline asks for what most files have") {
  const AuditFolder box;
  build_library(box, "a/l.so", "3");
  box.flagcost("audit a --write-baseline b.toml").exits(0);
  CHECK_THAT(read_file(box / "b.toml"), Contains("'relro'") && !Contains("retpoline"));
  box.flagcost("audit a --baseline b.toml").exits(0);
  build_library(box, "a/l.so", "3", "-Wl,-z,norelro");
  CHECK_THAT(box.flagcost("audit a --baseline b.toml").exits(1).out, Contains("FAIL  relro"));
  box.flagcost("audit a --baseline b.toml --require pie --write-baseline b.toml").exits(1);
  box.flagcost("audit a --only relro --write-baseline c.toml").exits(2);
}

TEST_CASE("a baseline that is missing, damaged or another file is refused, and nothing is lost") {
  const AuditFolder box;
  build_library(box, "l.so", "3");
  const std::string audit = "audit l.so --require stack-protector ";
  const std::string policy = read_file(box / "policy.toml");
  CHECK_THAT(box.flagcost(audit + "--write-baseline policy.toml").exits(2).err,
             Contains("is no baseline"));
  CHECK(read_file(box / "policy.toml") == policy);
  CHECK_THAT(box.flagcost(audit + "--baseline policy.toml").exits(2).err,
             Contains("is no baseline"));
  CHECK_THAT(box.flagcost(audit + "--baseline b.toml").exits(2).err, Contains("--write-baseline"));
  box.flagcost(audit + "missing --write-baseline b.toml").exits(2);
  CHECK_FALSE(fs::exists(box / "b.toml"));
  box.flagcost(audit + "--write-baseline b.toml").exits(0);
  CHECK_THAT(box.flagcost("audit l.so --baseline b.toml").exits(2).err, Contains("--policy"));
  CHECK_THAT(box.flagcost(audit + "--scope all --baseline b.toml").exits(2).err,
             Contains("--scope program"));
  const std::string good = read_file(box / "b.toml");
  for (const auto& [from, to] : {std::pair("11/12", "11 of 12"),
                                 {"partial", "partly"},
                                 {"stack-protector.found", "canary.found"},
                                 {"baseline = 1", "baseline = 2"}}) {
    box.write("b.toml", replace_all(good, from, to));
    CHECK_THAT(box.flagcost(audit + "--baseline b.toml").exits(2).err,
               Catch::Matches("(.|\n)*b.toml:[0-9]+:(.|\n)*"));
  }
}

TEST_CASE("diff finds each lost object of a stripped file that has an old finding") {
  const AuditFolder box;
  build_library(box, "old.so", "3", "-s");
  for (const char* bare : {"1 3", "3 4", "3 12"}) {
    build_library(box, "new.so", bare, "-s -UPAD -DPAD=5");
    const auto losses =
        box.flagcost("diff old.so new.so --format json").exits(1).json().at("regressions");
    REQUIRE(each(losses, "mitigation") == "stack-protector");
    CHECK(losses[0].at("functions").size() == 1);
  }
  build_library(box, "new.so", "3", "-s -falign-functions=256");
  box.flagcost("diff old.so new.so --strict").exits(0);
}

TEST_CASE("under a policy, only what it requires and does not waive can regress") {
  const AuditFolder box;
  box.run("mkdir old new && gcc -O2 -w -fno-omit-frame-pointer -D_FORTIFY_SOURCE=2 probe.c -o "
          "old/app && "
          "gcc -O2 -w -D_FORTIFY_SOURCE=2 probe.c -o new/app");
  build_library(box, "old/l.so", "");
  build_library(box, "new/l.so", "5");
  const auto lost = [&](const std::string& options, int status) {
    return each(box.flagcost("diff old new --format json " + options)
                    .exits(status)
                    .json()
                    .at("regressions"),
                "mitigation");
  };
  CHECK(lost("", 1) == "frame-pointer stack-protector");
  CHECK(lost("--policy debian", 1) == "stack-protector");
  CHECK(lost("--only frame-pointer,pie", 1) == "frame-pointer");
  CHECK(lost("--require stack-protector:90", 0).empty());
  const std::string waiver = "[[waive]]\nreason = 'known'\nfunctions = ";
  box.write("p.toml", waiver + "'part5'\n");
  CHECK(lost("--policy debian --policy p.toml --only required", 0).empty());
  CHECK_THAT(box.flagcost("diff old new --policy debian --policy p.toml").exits(0).out,
             Contains("waived: known"));
  box.write("p.toml", waiver + "'part5'\nexpires = 2001-01-01\n");
  CHECK_THAT(box.flagcost("diff old new --policy debian --policy p.toml").exits(1).err,
             Contains("expired"));
  box.write("p.toml", "[[require]]\nmitigations = 'pie'\npaths = 'typo/*'\n");
  CHECK_THAT(box.flagcost("diff old new --policy p.toml").exits(2).err, Contains("applies to any"));
  box.flagcost("diff old old --policy debian").exits(0);
  box.write("p.toml", waiver + "'part6'\n");
  CHECK(lost("--policy debian --policy p.toml", 1) == "stack-protector");
}

TEST_CASE("a strict diff fails a change that is unclear") {
  const AuditFolder box;
  box.run("gcc -O2 -w -static -D_FORTIFY_SOURCE=2 probe.c -o old && strip old -o new");
  CHECK_FALSE(box.flagcost("diff old new --only fortify --format json")
                  .exits(0)
                  .json()
                  .at("unclear")
                  .empty());
  CHECK_THAT(box.flagcost("diff old new --only fortify --strict").exits(1).out,
             Contains("--strict fails 1 unclear"));
  box.flagcost("diff old new --require pie --strict").exits(0);
  box.write("p.toml", "[[require]]\nmitigations = 'fortify'\naccept_unverifiable = true\n");
  box.flagcost("diff old new --policy p.toml --strict").exits(0);
}

} // namespace flagcost::test::baselines
