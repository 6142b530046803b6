#include "helpers/fake_toolchain.hpp"
#include "helpers/helpers.hpp"
#include "study/plan/needs.hpp"

namespace flagcost::study {
namespace {

using Catch::Contains;

constexpr std::string_view recipes = R"(
[study.mine]
flags = "-O2"
workloads = ["app", "other"]
variants = ["plain", "spelled"]

[variant.plain]

[variant.spelled]
gcc.flags = "-fgcc"
clang.flags = "-fclang"
clang-19.flags = "-fnineteen"

[variant.gcc-only]
gcc.flags = "-fgcc"
clang.unsupported = "clang cannot"

[workload.app]
source = "."
build = "make"
test = "make test"
run = "./app"
verify = "cat result"
parameters = { level = [1, 9] }

[workload.other]
source = "."
build = "make"
run = "./other"
)";

// Plans with the compilers gcc, gcc-12 (which is the same file) and clang-19.
class Planner {
public:
  Planner() {
    write_file(_folder / "mine.toml", recipes);
    write_file(_folder / "gcc", "");
    write_file(_folder / "clang-19", "");
    fs::create_symlink("gcc", _folder / "gcc-12");
  }

  Plan plan(StudyRequest request) const {
    request.study = (_folder / "mine.toml").string();
    return make_plan(request, 2, [&](const std::string& name) {
      if (!fs::exists(_folder / name)) {
        fail("{} is not installed", name);
      }
      const auto dialect =
          name.starts_with("gcc") ? recipe::Dialect{"gcc", 12} : recipe::Dialect{"clang", 19};
      return std::make_shared<test::FakeToolchain>(build::Toolchain::Identity{
          .tools = {.compiler = name, .compiler_path = _folder / name}, .dialect = dialect});
    });
  }

private:
  TemporaryFolder _folder;
};

// Each variant as "NAME<BASELINE: FLAGS".
Strings outline(const Plan& plan) {
  Strings lines;
  for (const auto& variant : plan.study.variants) {
    lines.push_back(
        fmt::format("{}<{}: {}", variant.name, variant.baseline, join(variant.flags.compile, " ")));
  }
  return lines;
}

Strings workload_names(const Plan& plan) {
  Strings names;
  std::ranges::transform(plan.study.workloads, std::back_inserter(names), &Workload::name);
  return names;
}

} // namespace

TEST_CASE("a variant is spelled for the study's compiler, after the study's own flags") {
  const Planner planner;
  CHECK(outline(planner.plan({})) == Strings{"plain<plain: -O2", "spelled<plain: -O2 -fgcc"});
  CHECK(outline(planner.plan({.compiler = "clang-19"})).back() ==
        "spelled<plain: -O2 -fclang -fnineteen");
  CHECK_FALSE(planner.plan({}).study.variants.back().requested);
  CHECK(planner.plan({.variants = {"plain", "spelled"}}).study.variants.back().requested);
}

TEST_CASE("a variant with another compiler is compared with a baseline that has it too") {
  const Plan plan = Planner().plan(
      {.variants = {"plain", "spelled@clang-19", "spelled@gcc-12", "plain@clang-19", "spelled"}});
  CHECK(outline(plan) == Strings{"plain<plain: -O2", "plain@clang-19<plain@clang-19: -O2",
                                 "spelled@clang-19<plain@clang-19: -O2 -fclang -fnineteen",
                                 "spelled@gcc-12<plain: -O2 -fgcc", "spelled<plain: -O2 -fgcc"});
  CHECK(plan.toolchains.at("plain@clang-19")->identity().dialect.family == "clang");
}

TEST_CASE("a variant that cannot be built stays in the plan, with the reason") {
  const Planner planner;
  const Plan plan =
      planner.plan({.variants = {"plain", "bad=-fbad", "gcc-only@clang-19", "spelled@icc"}});
  CHECK(plan.study.variants.size() == 5);
  REQUIRE(plan.unsupported.size() == 3);
  CHECK(plan.unsupported.at("bad") == "no such flag");
  CHECK_THAT(plan.unsupported.at("gcc-only@clang-19"), Contains("clang cannot"));
  CHECK(plan.unsupported.at("spelled@icc") == "icc is not installed");
  CHECK_THROWS_WITH(planner.plan({.compiler = "icc"}), Contains("not installed"));
}

TEST_CASE("an ablation plans the set, each part alone and the set without each part") {
  const Planner planner;
  StudyRequest request{.ablate = "set=-fa -fb -fc"};
  const Plan plan = planner.plan(request);
  CHECK(outline(plan) == Strings{"plain<plain: -O2", "set<plain: -O2 -fa -fb -fc",
                                 "only-fa<plain: -O2 -fa", "only-fb<plain: -O2 -fb",
                                 "only-fc<plain: -O2 -fc", "without-fa<plain: -O2 -fb -fc",
                                 "without-fb<plain: -O2 -fa -fc", "without-fc<plain: -O2 -fa -fb"});
  CHECK(plan.study.variant("plain").ablation == AblationRole{});
  CHECK(plan.study.variant("set").ablation == AblationRole{Role::set, {"-fa", "-fb", "-fc"}});
  CHECK(plan.study.variant("without-fb").ablation == AblationRole{Role::without, {"-fb"}});

  request.subset = {"subset-1", {"-fa", "-fc"}};
  CHECK(outline(planner.plan(request)) ==
        Strings{"plain<plain: -O2", "subset-1<plain: -O2 -fa -fc"});
}

TEST_CASE("options decide which steps of a workload are planned") {
  const Planner planner;
  const Workload usual = planner.plan({}).study.workloads.front();
  CHECK(usual.build.test.empty());
  CHECK(usual.check.script == "cat result");
  CHECK(planner.plan({.run_tests = true}).study.workloads.front().build.test == "make test");
  CHECK_FALSE(
      planner.plan({.check_output = false}).study.workloads.front().check.checks_anything());
  const Plan prebuilt = planner.plan({.prebuilt = {"old=/", "retpoline=/"}});
  CHECK(prebuilt.study.workloads.front().build.script.empty());
  CHECK(prebuilt.study.variant("retpoline").mitigations == Strings{"retpoline"});
}

TEST_CASE("shards share out the workloads, and know the split that they belong to") {
  const Planner planner;
  const Plan whole = planner.plan({});
  CHECK(workload_names(whole) == Strings{"app:level=1", "app:level=9", "other"});
  CHECK(workload_names(shard_of(whole, 1, 2)) == Strings{"app:level=1", "other"});
  CHECK(workload_names(shard_of(whole, 2, 2)) == Strings{"app:level=9"});
  const std::string split = shard_of(whole, 1, 2).study.shard.plan_sha256;
  CHECK(split == shard_of(whole, 2, 2).study.shard.plan_sha256);
  CHECK(split != shard_of(planner.plan({.workloads = {"app"}}), 1, 2).study.shard.plan_sha256);
}

TEST_CASE("a variant that builds on another is compared with a baseline that has that too") {
  const Planner planner;
  const auto baselines = [&](const Strings& variants, const std::string& compiler) {
    return transformed(planner.plan({.variants = variants, .compiler = compiler}).study.variants,
                       [](const Variant& one) { return one.name + "<" + one.baseline; });
  };
  CHECK(baselines({"plain", "libcxx-fast", "spelled", "libcxx-debug"}, "clang-19") ==
        Strings{"plain<plain", "plain+libcxx<plain+libcxx", "libcxx-fast<plain+libcxx",
                "spelled<plain", "libcxx-debug<plain+libcxx"});
  CHECK(baselines({"libcxx", "libcxx-fast"}, "clang-19") ==
        Strings{"libcxx<libcxx", "libcxx-fast<libcxx"});
  CHECK(baselines({"plain", "libcxx-fast", "libcxx-fast@clang-19"}, "gcc") ==
        Strings{"plain<plain", "libcxx-fast<plain", "plain+libcxx@clang-19<plain+libcxx@clang-19",
                "libcxx-fast@clang-19<plain+libcxx@clang-19"});
  const Plan plan = planner.plan({.variants = {"plain", "libcxx-fast"}, .compiler = "clang-19"});
  CHECK(plan.study.variant("plain+libcxx").flags.compile == Strings{"-O2", "-stdlib=libc++"});
  CHECK(contains(plan.study.variant("libcxx-fast").flags.compile, "-stdlib=libc++"));
}

TEST_CASE("an ablation leaves out what its set is without, and what the compiler lacks") {
  const Plan plan = Planner().plan({.ablate = "openssf~cet~now"});
  const Strings parts = plan.study.variant("openssf~cet~now").ablation.parts;
  CHECK(contains(parts, "stack-strong"));
  CHECK_FALSE(contains(parts, "cet"));
  CHECK_FALSE(contains(parts, "strict-flex-arrays"));
  CHECK(plan.unsupported.empty());
  for (const auto& variant : plan.study.variants) {
    CHECK_FALSE(contains(variant.flags.link, "-Wl,-z,now"));
  }
}

TEST_CASE("a project takes the place of a study's workloads, and gets its variants and flags") {
  const Planner planner;
  const Project project{.folder = "/usr", .build = "make", .run = "./app"};
  const Plan plan = planner.plan({.project = project});
  CHECK(workload_names(plan) == Strings{"usr"});
  CHECK(outline(plan) == outline(planner.plan({})));
  CHECK_THROWS_WITH(planner.plan({.workloads = {"app"}, .project = project}), Contains("-w"));
}

TEST_CASE("the estimate for built-in workloads follows the compiler's speed") {
  Plan plan = Planner().plan({.workloads = {"postgresql"}, .variants = {"plain"}});
  plan.study.workloads.at(0).build.usual_cpu_seconds = 1200;
  // A compiler that fails shows no speed, and one that does nothing takes next to no time.
  plan.study.variants.at(0).tools.compiler_path = "/bin/false";
  CHECK_THAT(estimate_time(plan, {}, 2).value_or(""), Contains("about 10 min of building"));
  plan.study.variants.at(0).tools.compiler_path = "/bin/true";
  CHECK_THAT(estimate_time(plan, {}, 2).value_or(""),
             !Contains("about 10 min of building") && Contains("min of building"));
}

} // namespace flagcost::study
