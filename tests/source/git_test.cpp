#include "base/support/error.hpp"
#include "source/user_folder.hpp"

#include <cstdlib>

namespace flagcost::source {
namespace {

std::string at(const std::string& revision, const std::string& address = "prój 1") {
  return fmt::format("git = '{}', revision = '{}'", address, revision);
}

// Tags the project as v1, commits a change, and leaves another uncommitted. Returns v1's commit.
std::string make_history(const UserFolder& user) {
  return user.sh("cd pr*; git init -q; git add .; git commit -qm 1; git tag -am 1 v1; "
                 "git rev-parse HEAD; echo later >a.c; git commit -qam 2; echo unsaved >a.c");
}

} // namespace

TEST_CASE("a tag, a branch or a commit gives its tree, and the commit is recorded") {
  UserFolder user;
  const std::string tree = hash_tree(user / "prój 1");
  const std::string commit = make_history(user);
  for (const auto& revision : Strings{"v1", commit, commit.substr(0, 9), "main~1"}) {
    INFO(revision);
    remove_tree(user / "cache");
    const Snapshot snapshot = user.snapshot(at(revision));
    CHECK(snapshot.sha256 == tree);
    CHECK_THAT(snapshot.description, Catch::StartsWith("git prój 1 commit " + commit));
    CHECK(fs::last_write_time(snapshot.folder / "a.c") ==
          fs::last_write_time(snapshot.folder / "süb/b c.h"));
  }
  CHECK(read_file(user.snapshot(at("HEAD")).folder / "a.c") == "later\n");
}

TEST_CASE("a branch is followed, and a cached commit needs no repository") {
  UserFolder user;
  make_history(user);
  CHECK(read_file(user.snapshot(at("main")).folder / "a.c") == "later\n");
  const std::string commit = user.sh("cd pr*; git commit -qam 3; git rev-parse HEAD");
  CHECK(user.snapshot(at("main")).description == "git prój 1 commit " + commit + " (main)");
  CHECK_THROWS_WITH(user.snapshot(at("v2")), Contains("has no revision 'v2'"));
  CHECK_THROWS_WITH(user.snapshot(at(std::string(40, 'a'))), Contains("has no revision"));

  remove_tree(user / "prój 1");
  const int downloads = user.downloads();
  CHECK(read_file(user.snapshot(at(commit)).folder / "a.c") == "unsaved\n");
  CHECK(user.downloads() == downloads);
  CHECK_THROWS_WITH(user.snapshot(at("main")),
                    Contains("cannot fetch") && Contains("does not exist"));
}

TEST_CASE("a repository on a server comes with its submodules, unless they are turned off") {
  UserFolder user;
  make_history(user);
  const std::string server = user.serve();
  user.sh("git clone -q --bare pr* inner.git; git -C inner.git update-server-info; "
          "git init -q outer; cd outer; git remote add origin " +
          server +
          "/outer.git; git submodule -q add ../inner.git inner; git commit -qm 1; cd ..; "
          "git clone -q --bare outer outer.git; git -C outer.git update-server-info");
  const Snapshot snapshot = user.snapshot(at("main", server + "/outer.git"));
  CHECK(read_file(snapshot.folder / "inner/a.c") == "later\n");
  CHECK_FALSE(fs::exists(snapshot.folder / "inner/.git"));
  CHECK_THAT(snapshot.description, Contains(server + "/outer.git commit "));

  const std::string alone = at("main", server + "/outer.git") + ", submodules = false";
  CHECK(fs::exists(user.snapshot(alone).folder / ".gitmodules"));
  CHECK_FALSE(fs::exists(user.snapshot(alone).folder / "inner/a.c"));
}

TEST_CASE("in a git hook, the user's repository is left alone") {
  UserFolder user;
  make_history(user);
  const std::string before = hash_tree(user / "prój 1");
  setenv("GIT_DIR", (user / "prój 1/.git").c_str(), 1);
  setenv("GIT_INDEX_FILE", (user / "prój 1/.git/index").c_str(), 1);
  CHECK_NOTHROW(user.snapshot(at("v1")));
  unsetenv("GIT_DIR");
  unsetenv("GIT_INDEX_FILE");
  CHECK(hash_tree(user / "prój 1") == before);
}

} // namespace flagcost::source
