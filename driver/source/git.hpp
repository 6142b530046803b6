#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagcost::source {

// Whether the revision is a commit's full name, which always means the same commit.
bool is_full_commit(std::string_view revision);

// A private clone, in a folder that does not exist yet. Its methods throw Error.
class Clone {
public:
  Clone(std::string address, fs::path folder)
      : _address(std::move(address)), _folder(std::move(folder)) {}

  // Fetches the revision, and returns the full name of the commit that it means now.
  std::string fetch(const std::string& revision) const;
  // Checks out a fetched commit with its submodules. Returns the root of the tree.
  fs::path check_out(const std::string& commit) const;

private:
  std::string git(const Strings& words) const;
  std::string commit_of(const std::string& revision) const;
  void start_afresh() const;

  std::string _address;
  fs::path _folder;
};

} // namespace flagcost::source
