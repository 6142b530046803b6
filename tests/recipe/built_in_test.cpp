// What can be told about the built-in recipes without building them. scripts/check recipes builds
// and runs them.
#include "audit/mitigations/audit.hpp"
#include "base/recipe/catalogue.hpp"
#include "helpers/helpers.hpp"

#include <regex>

namespace flagcost::recipe {
namespace {

const Catalogue& built_in_catalogue() {
  static const Catalogue catalogue(test::source_root() / "recipes", audit::mitigation_names());
  return catalogue;
}

const std::vector<Workload>& built_in_workloads() {
  REQUIRE_FALSE(built_in_catalogue().all().workloads.empty());
  return built_in_catalogue().all().workloads;
}

Strings steps_of_workload(const Workload& workload) {
  return {workload.build.script, workload.build.test,       workload.run.input,
          workload.run.setup,    workload.run.server.start, workload.run.server.ready,
          workload.run.script,   workload.check.script};
}

// The paths that a script spells out from $RECIPE_FOLDER, directly or through a variable such as
// `code=$RECIPE_FOLDER/..`. They may be globs. One that goes on with another variable ends before
// it.
Strings paths_from_recipe_folder(std::string script) {
  std::erase(script, '"');
  const std::regex assignment(R"((\w+)=(\$RECIPE_FOLDER[\w./-]*))");
  for (std::smatch found; std::regex_search(script, found, assignment);) {
    script = found.prefix().str() + found.str(2) +
             replace_all(found.suffix().str(), "$" + found.str(1) + "/", found.str(2) + "/");
  }
  Strings paths;
  const std::regex path(R"(\$RECIPE_FOLDER/([\w./*+-]*)(\$?))");
  for (auto it = std::sregex_iterator(script.begin(), script.end(), path);
       it != std::sregex_iterator(); ++it) {
    paths.push_back(it->str(1) + (it->length(2) > 0 ? "*" : ""));
  }
  return paths;
}

} // namespace

TEST_CASE("every built-in workload is described, built, run and checked") {
  for (const Workload& workload : built_in_workloads()) {
    CAPTURE(workload.name);
    CHECK_FALSE(workload.description.empty());
    CHECK_FALSE(workload.build.script.empty());
    CHECK(workload.is_run());
    CHECK(workload.check.checks_anything());
    CHECK_NOTHROW(expand_parameters(workload));
  }
}

TEST_CASE("every built-in workload is bundled or comes from Debian") {
  for (const Workload& workload : built_in_workloads()) {
    CAPTURE(workload.name);
    const Source& source = workload.source;
    CHECK(source.git.empty());
    CHECK(source.url.empty());
    if (source.debian.empty()) {
      REQUIRE(fs::exists(source.path));
      CHECK_THAT(fs::canonical(source.path).string(),
                 Catch::StartsWith(fs::canonical(test::source_root() / "workloads").string()));
    }
  }
}

TEST_CASE("every step of a built-in recipe is a script that sh can read") {
  const TemporaryFolder folder;
  const auto check_syntax = [&](const std::string& script) {
    if (!script.empty()) {
      CAPTURE(script);
      write_file(folder / "step", script);
      CHECK(test::must_run(folder.path(), "sh -n step 2>&1 || echo refused").empty());
    }
  };
  for (const Workload& workload : built_in_workloads()) {
    CAPTURE(workload.name);
    std::ranges::for_each(steps_of_workload(workload), check_syntax);
  }
  for (const auto& library : built_in_catalogue().all().libraries) {
    CAPTURE(library.first);
    check_syntax(library.second.workload.build.script);
    check_syntax(library.second.workload.build.unwatched);
  }
}

TEST_CASE("the files that built-in workloads name beside their recipes exist") {
  CHECK(paths_from_recipe_folder(R"(c=$RECIPE_FOLDER/..; cc "$c"/a/*.c "$RECIPE_FOLDER/b-$n")") ==
        Strings{"..", "../a/*.c", "b-*"});
  for (const Workload& workload : built_in_workloads()) {
    for (const std::string& script : steps_of_workload(workload)) {
      for (const std::string& path : paths_from_recipe_folder(script)) {
        CAPTURE(workload.name, path);
        CHECK(test::must_run(workload.run.recipe_folder,
                             "ls -d ./" + path + " >/dev/null 2>&1 || echo missing")
                  .empty());
      }
    }
  }
}

TEST_CASE("every built-in study is described, and names only what exists") {
  CHECK_NOTHROW(check_references(built_in_catalogue()));
  for (const StudyRecipe& study : built_in_catalogue().all().studies) {
    CAPTURE(study.name);
    CHECK_FALSE(study.description.empty());
  }
}

TEST_CASE("the manual names every built-in workload") {
  std::string manual;
  for (const auto& page : fs::directory_iterator(test::source_root() / "docs")) {
    if (page.path().extension() == ".md") {
      manual += read_file(page.path());
    }
  }
  for (const Workload& workload : built_in_workloads()) {
    CAPTURE(workload.name);
    const bool is_named = manual.find("`" + workload.name + "`") != std::string::npos ||
                          manual.find("`" + workload.name + ":") != std::string::npos;
    CHECK(is_named);
  }
}

} // namespace flagcost::recipe
