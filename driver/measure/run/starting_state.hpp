#pragma once

#include "base/support/files.hpp"

#include <set>

namespace flagcost::run {

// The tree of a build as every run is to find it. It puts that back after a run, and when it is
// destroyed.
class StartingState {
public:
  // Takes the tree as it is now. Its copies of files go into a new folder below `parent`.
  StartingState(const fs::path& tree, const fs::path& parent);
  ~StartingState();

  // Where a watched run must put a copy of each file in the tree before it changes that file.
  const fs::path& backup_folder() const { return _backups.path(); }

  // A large tree takes a while to check, so it is left alone until this is called.
  void expect_changes_in_tree() { _tree_changes = true; }

  // Returns the reason if the state cannot be put back.
  std::optional<std::string> restore() const;

private:
  fs::path _tree;
  std::set<fs::path> _entries; // of the tree
  TemporaryFolder _backups;
  bool _tree_changes = false;
};

} // namespace flagcost::run
