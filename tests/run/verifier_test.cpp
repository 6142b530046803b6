#include "helpers/helpers.hpp"
#include "measure/verify/verifier.hpp"

namespace flagcost::verify {
namespace {

using Catch::Contains;

// The first has two indirect calls and a buffer that needs a canary. The second has one such call.
constexpr std::string_view app_source = R"(#include <stdio.h>
static int twice(int n) { return 2 * n; }
int (*volatile pointer)(int) = twice;
int main(int count, char** words) {
  char text[64];
  snprintf(text, sizeof text, "%d", pointer(count) + pointer(1));
  return puts(text) < 0;
})";
constexpr std::string_view hand_source = "int hand(int (*f)(void)) { return f() + 1; }\n";

const Variant retpoline{.name = "retpoline",
                        .flags = {{"-mindirect-branch=thunk", "-fcf-protection=none"}},
                        .mitigations = {"retpoline"}};
const Variant no_effect{.name = "no-effect", .flags = {{"-DUNUSED"}}};

// Builds a small project with gcc through the shim, and has one verifier examine the builds. The
// baseline has no flags, and is examined at once.
class Project {
public:
  // Changes the evidence, by which a watched run has used all programs of the build.
  using Edit = std::function<void(Evidence&)>;

  Project(const std::string& script, const std::vector<Variant>& variants, Edit of_every_run = {})
      : _workload{.name = "w", .build = {script}, .run = {.script = "./app"}},
        _of_every_run(std::move(of_every_run)) {
    write_file(_folder / "source/app.c", app_source);
    write_file(_folder / "source/hand.c", hand_source);
    _source = source::SourceCache(_folder / "cache").add(_folder / "source", {}, "");
    _study.variants = {{.name = "baseline"}};
    append(_study.variants, variants);
    for (Variant& variant : _study.variants) {
      variant.baseline = "baseline";
    }
    baseline = examine("baseline");
    REQUIRE(baseline.status == Status::ok);
  }

  BuildRecord examine(const std::string& name, const Edit& edit = {}) {
    const Variant& variant = _study.variant(name);
    if (!builds.contains(name)) {
      builds[name] = _builder.build({&_workload, &_source, _toolchain.get(), variant.flags});
    }
    const build::Build& build = builds.at(name);
    REQUIRE(build.failure.value_or("").empty());
    const auto programs = build::programs_in(build.tree);
    Evidence evidence{.workload = _workload,
                      .variant = variant,
                      .build = build,
                      .programs = programs,
                      .used = {.opened = programs, .loaded = programs},
                      .is_watched = true,
                      .read_files = programs};
    for (const Edit& one : {_of_every_run, edit}) {
      if (one) {
        one(evidence);
      }
    }
    return _verifier.examine(evidence);
  }

  BuildRecord baseline;
  std::map<std::string, build::Build> builds;

private:
  TemporaryFolder _folder;
  Workload _workload;
  Edit _of_every_run;
  source::Snapshot _source;
  Study _study;
  recipe::Implications _implications{{"-fstack-protector-all", {"stack-protector"}}};
  std::shared_ptr<const build::Toolchain> _toolchain = build::find_installed_toolchain("gcc");
  build::Builder _builder{{.cache = _folder / "cache", .watches_files = false}};
  Verifier _verifier{_study, _implications};
};

// Each finding as "retpoline full 2/2".
Strings coverage_of(const BuildRecord& record) {
  return transformed(record.coverage,
                     [](const Finding& one) { return one.mitigation + " " + one.summary(); });
}

void check_not_applied(const BuildRecord& record, const std::string& words) {
  CHECK(record.status == Status::not_applied);
  CHECK_THAT(record.reason, Contains(words));
}

} // namespace

TEST_CASE("a build that has its flags passes, with the count of its protected sites") {
  Project project("cc -O2 app.c -o app", {retpoline});
  const BuildRecord record = project.examine("retpoline");
  CHECK(record.status == Status::ok);
  CHECK(record.workload == "w");
  CHECK(record.variant == "retpoline");
  CHECK(coverage_of(record) == Strings{"retpoline full 2/2"});
  CHECK(record.programs == Strings{"app"});
  CHECK(record.unhardened_libraries == Strings{"libc.so.6"});
  CHECK(record.notes.empty());
  CHECK_FALSE(record.identical);
  CHECK(record.code_sha256 != project.baseline.code_sha256);
  CHECK(project.baseline.coverage.empty());
}

TEST_CASE("flags that leave no trace of what they promise are not applied") {
  Variant undone = retpoline;
  undone.flags.compile.emplace_back("-mindirect-branch=keep");
  const BuildRecord record = Project("cc -O2 app.c -o app", {undone}).examine("retpoline");
  check_not_applied(record, "no trace of retpoline in app");
  CHECK(coverage_of(record) == Strings{"retpoline absent 0/2"});
}

TEST_CASE("an exemption excuses only the absence of its own mitigation") {
  Variant undone = retpoline;
  undone.flags.compile.emplace_back("-mindirect-branch=keep");
  undone.patch = "a patch";
  const auto status_with = [&](const Strings& exempted) {
    undone.exempted = exempted;
    return Project("cc -O2 app.c -o app", {undone}).examine("retpoline").status;
  };
  CHECK(status_with({"fortify"}) == Status::not_applied);
  CHECK(status_with({"retpoline"}) == Status::ok);
}

TEST_CASE("a program that was built past the shim is not applied, though nothing is promised") {
  const auto [script, words] = GENERATE(table<std::string, std::string>({
      {"/usr/bin/gcc app.c -o app", "no compilation got the flags"},
      {"cc -c hand.c; /usr/bin/gcc app.c -o app", "app was not built with the flags"},
  }));
  check_not_applied(Project(script, {no_effect}).examine("no-effect"), words);
}

TEST_CASE("an object without the flags makes coverage partial, and unchanged code doubtful") {
  Project project("/usr/bin/gcc -O2 -c hand.c; cc -O2 app.c hand.o -o app", {retpoline, no_effect});
  const BuildRecord record = project.examine("retpoline");
  CHECK(record.status == Status::ok);
  REQUIRE(coverage_of(record) == Strings{"retpoline partial 2/3"});
  CHECK(transformed(record.coverage.front().unprotected, &Site::function) == Strings{"hand"});
  CHECK(record.notes == Strings{"1 object file did not get the flags, such as hand.o"});
  check_not_applied(project.examine("no-effect"), "the flags changed no code, and 1 object file");
}

TEST_CASE("a build is identical only with the same programs, settings and files that are read") {
  const bool reads_table = GENERATE(false, true);
  Project project("cc -O2 app.c -o app; echo \"$BUILD\" >table",
                  {no_effect, {.name = "ssbd", .settings = {"ssbd"}}}, [&](Evidence& evidence) {
                    evidence.used.asked_for[evidence.build.tree / "table"] = reads_table;
                  });
  const BuildRecord same = project.examine("no-effect");
  CHECK(same.status == Status::ok);
  CHECK(same.programs_sha256 == project.baseline.programs_sha256);
  CHECK(same.identical == !reads_table);
  const BuildRecord with_setting = project.examine("ssbd");
  CHECK(with_setting.status == Status::ok);
  CHECK_FALSE(with_setting.identical);
}

TEST_CASE("a run must use its own build's programs, and no other build's") {
  Project project("cc -O2 app.c -o app", {retpoline});
  check_not_applied(project.examine("retpoline", [](Evidence& evidence) { evidence.used = {}; }),
                    "the run used no program or library that the build made");
  const build::Build& other = project.builds.at("baseline");
  const BuildRecord mixed = project.examine("retpoline", [&](Evidence& evidence) {
    evidence.others = {{"baseline", true, &other}};
    evidence.read_files.push_back(other.tree / "app");
  });
  check_not_applied(mixed, "the run used app of the build under baseline");
  CHECK(mixed.coverage.empty());
}

TEST_CASE("a variant that is to turn a mitigation off passes only if that is gone") {
  Project project(
      "cc -O2 -fstack-protector-all app.c -o app",
      {{.name = "off", .flags = {{"-fno-stack-protector"}}, .turns_off = {"stack-protector"}},
       {.name = "still-on", .flags = {{"-O1"}}, .turns_off = {"stack-protector"}}});
  CHECK(project.baseline.own_hardening == Strings{"-fstack-protector-all"});
  const BuildRecord off = project.examine("off");
  CHECK(off.status == Status::ok);
  CHECK(off.own_hardening.empty());
  check_not_applied(project.examine("still-on"), "app still has stack-protector");
}

TEST_CASE("a note says if the baseline has what a variant promises") {
  const Variant strong{.name = "strong",
                       .flags = {{"-fstack-protector-all", "-O1"}},
                       .mitigations = {"stack-protector"}};
  const BuildRecord record =
      Project("cc -O2 -fstack-protector-all app.c -o app", {strong}).examine("strong");
  CHECK(record.status == Status::ok);
  CHECK_THAT(join(record.notes, "\n"), Contains("baseline already has stack-protector"));
}

TEST_CASE("a tuned build must be as protected as the variant that it is to replace") {
  const bool keeps_canaries = GENERATE(true, false);
  Variant tuned = retpoline;
  tuned.name = "tuned";
  tuned.as_protected_as = "retpoline";
  tuned.flags.compile.emplace_back(keeps_canaries ? "-O3" : "-fno-stack-protector");
  Project project("cc -O2 -fstack-protector-all app.c -o app", {retpoline, tuned});
  check_not_applied(project.examine("tuned"), "cannot be compared with that of retpoline");
  REQUIRE(project.examine("retpoline").status == Status::ok);
  const BuildRecord record = project.examine("tuned");
  if (keeps_canaries) {
    CHECK(record.status == Status::ok);
  } else {
    check_not_applied(record, "less protected than retpoline: app loses stack-protector");
  }
}

} // namespace flagcost::verify
