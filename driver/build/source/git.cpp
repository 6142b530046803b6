#include "build/source/fetch.hpp"

namespace flagcost::source {

bool is_full_commit(std::string_view revision) {
  return (revision.size() == 40 || revision.size() == 64) &&
         revision.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string Clone::git(const Strings& words) const {
  // The user's logins, proxies and mirrors apply, but no setting that would change the files.
  Command command{.arguments = {"git", "-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c",
                                "core.attributesFile=/dev/null", "-c", "core.hooksPath=/dev/null",
                                "-c", "gc.auto=0"},
                  .folder = folder,
                  .environment = {{"GIT_TERMINAL_PROMPT", "0"}},
                  .timeout_seconds = download_seconds};
  // In a git hook these name the user's own repository, which we would then check out into.
  for (const auto* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                           "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                           "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_NAMESPACE"}) {
    command.environment[name] = std::nullopt;
  }
  append(command.arguments, words);
  return run_tool(command, "git", "fetch " + address);
}

std::string Clone::commit_of(const std::string& revision) const {
  return std::string(trim(git({"rev-parse", "--verify", revision + "^{commit}"})));
}

std::string Clone::fetch(const std::string& revision) const {
  fs::create_directories(folder);
  try {
    git({"init", "--quiet", "--template="});
    git({"remote", "add", "origin", address});
    git({"fetch", "--quiet", "--depth=1", "--no-tags", "origin", revision});
    return commit_of("FETCH_HEAD");
  } catch (const Error&) {
    // A shortened commit, and some servers, need the whole history.
    remove_tree(folder);
    fs::create_directories(folder);
  }
  git({"clone", "--quiet", "--bare", "--template=", "--", address, ".git"});
  git({"config", "core.bare", "false"});
  try {
    return commit_of(revision);
  } catch (const Error&) {
    fail("{} has no revision '{}'; `git ls-remote` lists its tags and branches", address, revision);
  }
}

fs::path Clone::check_out(const std::string& commit) const {
  git({"checkout", "--quiet", "--detach", commit});
  if (takes_submodules && fs::exists(folder / ".gitmodules")) {
    git({"submodule", "--quiet", "update", "--init", "--recursive", "--checkout"});
  }
  // git writes files in the order of their names, so make would take some for out of date.
  const auto now = fs::file_time_type::clock::now();
  for (const auto& file : files_below(folder)) {
    fs::last_write_time(file, now);
  }
  return folder;
}

} // namespace flagcost::source
