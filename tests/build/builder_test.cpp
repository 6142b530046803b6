#include "base/support/parallel.hpp"
#include "build/builder/builder.hpp"
#include "build/builder/cache.hpp"
#include "helpers/fake_toolchain.hpp"
#include "helpers/helpers.hpp"

namespace flagcost::build {
namespace {

using Catch::Contains;

// A project whose build writes its flags and its source to `out`, and counts how often it runs.
struct CountingProject {
  CountingProject() { set_source("one"); }

  void set_source(const std::string& text) {
    write_file(folder / "project/input", text);
    snapshot = source::SourceCache(folder / "cache").add(folder / "project", {}, "");
  }

  Build build() const {
    const test::FakeToolchain toolchain({.fingerprint = fingerprint});
    return Builder({.cache = folder / "cache"}).build({&workload, &snapshot, &toolchain, flags});
  }

  std::size_t builds_made() const { return lines(read_file(folder / "count")).size(); }

  TemporaryFolder folder;
  source::Snapshot snapshot;
  Workload workload{.name = "w",
                    .build = {fmt::format("echo >>{}/count; echo $FLAGS $(cat input) $used >out",
                                          folder.path().string())},
                    .parameters = {{"used", {"1"}}, {"unused", {"1"}}}};
  Flags flags{.compile = {"-fa"}};
  std::string fingerprint = "tools";
};

} // namespace

TEST_CASE("a build is made once, and what runs add to its tree is removed when it is reused") {
  CountingProject project;
  const Build first = project.build();
  CHECK_FALSE(first.cached);
  CHECK(read_file(first.tree / "out") == "-fa one 1\n");
  write_file(first.tree / "left-by-a-run", "");
  project.workload.parameters.back().values = {"2"};
  project.workload.run.script = "./other";

  const Build second = project.build();
  CHECK(second.cached);
  CHECK(second.tree == first.tree);
  CHECK_FALSE(fs::exists(second.tree / "left-by-a-run"));
  CHECK(project.builds_made() == 1);
}

TEST_CASE("every input of a build is part of its key") {
  CountingProject project;
  write_file(project.folder / "thunks.S", "ret");
  const std::vector<std::function<void()>> changes{
      [&] { project.set_source("two"); },
      [&] { project.flags.compile = {"-fb"}; },
      [&] { std::swap(project.flags.compile, project.flags.link); },
      [&] { project.flags.link_sources = {{.path = project.folder / "thunks.S"}}; },
      [&] { write_file(project.folder / "thunks.S", "lfence; ret"); },
      [&] { project.fingerprint = "other tools"; },
      [&] { project.workload.build.script += "; true"; },
      [&] { project.workload.build.test = "true"; },
      [&] { project.workload.parameters.front().values = {"2"}; }};
  const std::size_t path_length = project.build().tree.string().size();
  for (std::size_t index = 0; index < changes.size(); ++index) {
    INFO("change " << index);
    changes[index]();
    const Build build = project.build();
    CHECK_FALSE(build.failure);
    CHECK(build.tree.string().size() == path_length);
    CHECK(project.builds_made() == index + 2);
  }
}

TEST_CASE("a cached build that was changed is made again") {
  const CountingProject project;
  write_file(project.build().tree / "out", "changed by a run");
  CHECK(read_file(project.build().tree / "out") == "-fa one 1\n");
  CHECK(project.builds_made() == 2);
}

TEST_CASE("a failed build says why, and is tried again") {
  CountingProject project;
  project.workload.build.script += "\necho 'error: no luck' >&2; exit 2";
  CHECK_THAT(project.build().failure.value_or(""), Contains("the build") && Contains("no luck"));
  CHECK(project.build().failure);
  CHECK(project.builds_made() == 2);
}

TEST_CASE("builders that want the same build at once make it once") {
  CountingProject project;
  project.workload.build.script += "; sleep 0.2";
  std::vector<Build> builds(4);
  parallel_for(builds.size(), 4, [&](std::size_t index) { builds[index] = project.build(); });
  CHECK(std::ranges::count(builds, true, &Build::cached) == 3);
  CHECK(project.builds_made() == 1);
}

TEST_CASE("a cache is pruned only while nobody uses it, and only of flagcost's own files") {
  const CountingProject project;
  const fs::path folder = project.folder / "cache";
  const fs::path tree = project.build().tree;
  write_file(folder / "builds/notes.txt", "mine");
  Progress progress;
  {
    const Cache in_use(folder, [](const fs::path&) { return false; }, progress);
    CHECK_THROWS_WITH(prune_cache(folder, 0), Contains("another flagcost"));
  }
  CHECK_THAT(prune_cache(folder, 3600), Contains("Removed 0 folders"));
  CHECK_THAT(prune_cache(folder, -1), Contains("Removed 2 folders"));
  CHECK_FALSE(fs::exists(tree));
  CHECK(fs::exists(folder / "builds/notes.txt"));
}

} // namespace flagcost::build
