#include "source/user_folder.hpp"

#include "base/recipe/recipe.hpp"
#include "build/source/obtain.hpp"

#include <cstdlib>

namespace flagcost::source {

UserFolder::UserFolder() {
  write_file(*this / "prój 1/a.c", "one\n");
  write_file(*this / "prój 1/süb/b c.h", "two\n");
  write_file(*this / "prój 1/configure", "#!/bin/sh\n");
  fs::permissions(*this / "prój 1/configure", fs::perms::owner_exec, fs::perm_options::add);
  fs::create_symlink("../a.c", *this / "prój 1/süb/link");
  write_file(*this / "gitconfig", "[user]\nname = t\nemail = t@example.org\n"
                                  "[init]\ndefaultBranch = main\n[core]\nautocrlf = true\n");
  setenv("GIT_CONFIG_GLOBAL", (*this / "gitconfig").c_str(), 1);
  setenv("no_proxy", "127.0.0.1", 1);
}

std::string UserFolder::sh(const std::string& script) const {
  return std::string(trim(test::must_run(*this / "", "set -e; export LC_ALL=C.UTF-8; " + script)));
}

Source UserFolder::read(const std::string& keys, const fs::path& file) const {
  write_file(*this / file, "[workload.w]\nbuild = 'a'\nrun = 'b'\nsource = { " + keys + " }\n");
  return recipe::read_recipe_file(*this / file, {}).workloads.at(0).source;
}

Snapshot UserFolder::snapshot(const std::string& keys, const fs::path& file) {
  return obtain(read(keys, file), *this / "cache", {}, [this](auto) { ++_downloads; });
}

std::string UserFolder::serve() {
  const fs::path log = _folder / "server";
  _server.emplace(
      Command{.arguments = {"python3", "-u", "-m", "http.server", "--bind", "127.0.0.1", "0"},
              .folder = *this / "",
              .stdout_file = log,
              .timeout_seconds = 120});
  while (!contains(read_file(log), "/)")) {
    REQUIRE_FALSE(_server->wait_for(std::chrono::milliseconds(10)));
  }
  const std::string banner = read_file(log);
  const auto start = banner.find("http://");
  return banner.substr(start, banner.find("/)") - start);
}

} // namespace flagcost::source
