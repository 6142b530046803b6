#include "base/support/file_watch.hpp"
#include "base/support/hash.hpp"
#include "build/builder/manifest.hpp"
#include "helpers/helpers.hpp"

#include <thread>

namespace flagcost::build {
namespace {

// A finished build. Its tree lies in `cache`, and all else in the root is outside.
class FinishedBuild {
public:
  FinishedBuild() { write("cache/tree/out", "result"); }

  fs::path path(const fs::path& name) const { return _root / name; }

  // The kernel's clock for files moves in steps, so this waits for the next.
  void write(const fs::path& name, std::string_view text) const {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    write_file(path(name), text);
  }

  // Has the build ask for a file as it is now.
  void use(const fs::path& name, std::vector<Access> accesses) {
    const fs::path real = fs::weakly_canonical(path(name));
    uses[real] = {std::move(accesses), {path(name)}, change_time(real)};
  }

  // The manifest is written and read back, as it is between two studies.
  Manifest manifest(std::string_view script = "make") const {
    Manifest::of_build(path("cache/tree"), {path("cache")}, uses, variables, script)
        .write(path("cache/manifest"));
    return Manifest::read(path("cache/manifest")).value();
  }

  FileUses uses;
  Variables variables;

private:
  TemporaryFolder _folder;
  fs::path _root = fs::canonical(_folder.path());
};

std::string changed_input_of(const Manifest& manifest, const Variables& variables = {}) {
  return manifest.changed_input(variables).value_or("nothing");
}

} // namespace

TEST_CASE("a manifest notices a change in the tree, and cleans away only what was added") {
  const FinishedBuild build;
  build.write("cache/tree/sub/kept", "kept");
  const Manifest manifest = build.manifest();
  build.write("cache/tree/sub/added", "");
  build.write("cache/tree/new/added", "");
  build.write("cache/beside", "");
  CHECK_FALSE(manifest.changed_in_tree());

  manifest.clean(build.path("cache/tree"));
  CHECK(files_below(build.path("cache/tree")) ==
        std::vector{build.path("cache/tree/out"), build.path("cache/tree/sub/kept")});
  CHECK_FALSE(fs::exists(build.path("cache/tree/new")));
  CHECK(fs::exists(build.path("cache/beside")));

  if (GENERATE(true, false)) {
    build.write("cache/tree/out", "RESULT");
  } else {
    fs::remove(build.path("cache/tree/out"));
  }
  CHECK(manifest.changed_in_tree().value_or("") == build.path("cache/tree/out").string());
  CHECK(changed_input_of(manifest) == "nothing");
}

TEST_CASE("a manifest knows a program in the tree by its content, whatever its time says") {
  const FinishedBuild build;
  const fs::path program = build.path("cache/tree/app");
  std::string content = read_file("/bin/true");
  write_file(program, content);
  const auto time = fs::last_write_time(program);
  const Manifest manifest = build.manifest();
  content.back() ^= 1;
  write_file(program, content);
  fs::last_write_time(program, time);
  CHECK(manifest.changed_in_tree().value_or("") == program.string());
}

TEST_CASE("a manifest notices a link in the tree that leads elsewhere") {
  const FinishedBuild build;
  const fs::path link = build.path("cache/tree/libone.so");
  fs::create_symlink("out", link);
  const Manifest manifest = build.manifest();
  CHECK_FALSE(manifest.changed_in_tree());
  fs::remove(link);
  fs::create_symlink("other", link);
  CHECK(manifest.changed_in_tree().value_or("") == link.string());
}

TEST_CASE("a file that a build read counts by its content and permissions, and not by its time") {
  FinishedBuild build;
  build.write("a.h", "one");
  build.write("cache/shared.o", "flagcost's own");
  build.use("a.h", {Access::read});
  build.use("cache/shared.o", {Access::read});
  const Manifest manifest = build.manifest();
  build.write("a.h", "one");
  build.write("cache/shared.o", "other");
  CHECK(changed_input_of(manifest) == "nothing");

  if (GENERATE(true, false)) {
    build.write("a.h", "two");
  } else {
    fs::permissions(build.path("a.h"), fs::perms::owner_exec, fs::perm_options::add);
  }
  CHECK(changed_input_of(manifest) == build.path("a.h").string());
}

TEST_CASE("a folder that a build listed counts by its names, and a link by where it leads") {
  FinishedBuild build;
  build.write("folder/a", "one");
  build.write("old.h", "old");
  build.write("new.h", "new");
  fs::create_symlink("old.h", build.path("link.h"));
  build.use("folder", {Access::list});
  build.use("link.h", {Access::read});
  const Manifest manifest = build.manifest();
  build.write("folder/a", "two");
  CHECK(changed_input_of(manifest) == "nothing");

  build.write("folder/b", "");
  CHECK(changed_input_of(manifest) == build.path("folder").string());
  fs::remove(build.path("folder/b"));
  fs::remove(build.path("link.h"));
  fs::create_symlink("new.h", build.path("link.h"));
  CHECK(changed_input_of(manifest) == build.path("link.h").string());
}

TEST_CASE("a build is never reused if an input changed while it was under way") {
  FinishedBuild build;
  build.write("a.h", "one");
  build.use("a.h", {Access::read});
  build.write("a.h", "two");
  CHECK(changed_input_of(build.manifest()) == build.path("a.h").string());
}

TEST_CASE("of what a build wrote elsewhere, a log may grow, but a library must stay as it was") {
  FinishedBuild build;
  build.write("libread.a", "!<arch>\n");
  build.use("libread.a", {Access::read});
  build.use("log", {Access::append});
  build.use("libmade.a", {Access::replace});
  build.write("log", "line\n");
  build.write("libmade.a", "!<arch>\none");
  const Manifest manifest = build.manifest();
  CHECK(manifest.outside_files().linked == std::vector{build.path("libread.a")});
  CHECK(manifest.outside_files().written ==
        std::map<fs::path, std::string>{{build.path("log"), sha256("line\n")},
                                        {build.path("libmade.a"), sha256("!<arch>\none")}});

  build.write("log", "line\nmore\n");
  CHECK(changed_input_of(manifest) == "nothing");
  fs::remove(build.path("log"));
  CHECK(changed_input_of(manifest) == build.path("log").string());
  build.write("log", "");
  build.write("libmade.a", "!<arch>\ntwo");
  CHECK(changed_input_of(manifest) == build.path("libmade.a").string());
}

TEST_CASE(
    "a variable of the terminal counts only if a script names it, and its value is not kept") {
  FinishedBuild build;
  build.variables = {{"SSH_TTY", "secret"}, {"TMUX_PANE", "%1"}, {"DISPLAY", ":0"}};
  build.write("cache/tree/Makefile", "all: ; echo $(TMUX_PANE)");
  build.write("cache/tree/a.c", "int DISPLAY;");
  build.use("cache/tree/Makefile", {Access::read});
  build.use("cache/tree/a.c", {Access::read});
  const Manifest manifest = build.manifest("echo $SSH_TTY $SLURM_JOB_ID; make");
  const auto after_setting = [&](const std::string& name) {
    Variables variables = build.variables;
    variables[name] = "other";
    return changed_input_of(manifest, variables);
  };
  CHECK(after_setting("DISPLAY") == "nothing");
  CHECK(after_setting("SSH_TTY") == "$SSH_TTY");
  CHECK(after_setting("TMUX_PANE") == "$TMUX_PANE");
  CHECK(after_setting("SLURM_JOB_ID") == "$SLURM_JOB_ID");
  CHECK_FALSE(contains(read_file(build.path("cache/manifest")), "secret"));
}

TEST_CASE("a manifest that is missing, cut short or damaged is not read") {
  const FinishedBuild build;
  const fs::path file = build.path("cache/manifest");
  CHECK_FALSE(Manifest::read(file));
  build.manifest();
  const std::string whole = read_file(file);
  for (const std::string& text :
       {std::string(), whole.substr(0, 64), whole.substr(0, whole.size() - 1),
        replace_all(whole, "/out", "/our")}) {
    write_file(file, text);
    CHECK_FALSE(Manifest::read(file));
  }
}

TEST_CASE("a header that appears earlier on a real compiler's include path is noticed") {
  FinishedBuild build;
  fs::create_directory(build.path("first"));
  build.write("second/level.h", "#define LEVEL 2\n");
  build.write("cache/tree/a.c", "#include <level.h>\nint level = LEVEL;\n");
  const FileWatch watch;
  const Captured compiled = capture(watch.watched(
      {.arguments = {"gcc", "-E", "-I", build.path("first"), "-I", build.path("second"), "a.c"},
       .folder = build.path("cache/tree")}));
  REQUIRE_THAT(compiled.out, Catch::Contains("int level = "));
  build.uses = watch.uses();
  const Manifest manifest = build.manifest();
  build.write("first/unrelated.h", "");
  CHECK(changed_input_of(manifest) == "nothing");
  build.write("first/level.h", "#define LEVEL 1\n");
  CHECK(changed_input_of(manifest) == build.path("first/level.h").string());
}

} // namespace flagcost::build
