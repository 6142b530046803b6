#pragma once

// Fetches and unpacks each kind of source: archives, Debian packages and git repositories.

#include "base/support/process.hpp"

namespace flagcost::source {

constexpr double download_seconds = 900;

// Runs a program that fetches or unpacks, and returns its output. If it fails, throws an Error that
// says "cannot TASK" and the program's own reason. If it is missing, the Error names `package`.
std::string run_tool(const Command& command, std::string_view package, std::string_view task);

// Throws Error.
void download_archive(const std::string& url, const fs::path& file);

// Unpacks a tar or zip archive into a new `folder`, and writes nowhere else. Returns the root of
// the tree, which is the archive's only folder if it has nothing beside it. Throws Error, in which
// the archive is called `name`. No other thread may create files meanwhile, because libarchive
// clears the process's umask for a moment in order to read it.
fs::path unpack_archive(const fs::path& file, const fs::path& folder, const std::string& name);

// Downloads a source package into `folder` and returns its .dsc file. apt checks the files against
// the archive's signed index. Needs no root and leaves the system's lists alone. It takes the
// `preferred` version if that can be had, and otherwise the newest. A name with wildcards stands
// for all packages that it matches. Throws Error.
fs::path download_debian_source(const std::string& package, const std::string& preferred,
                                const fs::path& folder);

// Checks the files that a .dsc file lists, unpacks them and applies the distribution's patches.
// Throws Error.
void unpack_package(const fs::path& dsc_file, const fs::path& folder);

// Writes "source package lz4 1:1.9-2".
std::string describe_package(const fs::path& dsc_file);

// Turns the `deb` entries of an apt sources file, in either format, into `deb-src` entries.
std::string with_source_entries(std::string_view sources);

// Returns the packages in the list that are not installed. On a system without dpkg it returns
// none.
Strings missing_packages(const Strings& packages);

// Installs those that are missing, and may ask for a password on the terminal. Throws Error.
void install_packages(const Strings& packages);

// Whether the revision is a commit's full name, which always means the same commit.
bool is_full_commit(std::string_view revision);

// A private clone, in a folder that does not exist yet. Its methods throw Error.
struct Clone {
  std::string address;
  fs::path folder;
  bool takes_submodules = true;

  // Fetches the revision, and returns the full name of the commit that it means now.
  std::string fetch(const std::string& revision) const;
  // Checks out a fetched commit. Returns the root of the tree.
  fs::path check_out(const std::string& commit) const;

private:
  std::string git(const Strings& words) const;
  std::string commit_of(const std::string& revision) const;
};

} // namespace flagcost::source
