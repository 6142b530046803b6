#pragma once

#include "audit/diff/loss.hpp"
#include "audit/inventory/inventory.hpp"

// Compares the protection of two releases, file by file and function by function.
namespace flagcost::diff {

struct Release {
  std::vector<inventory::Member> members;
  std::vector<inventory::Unaudited> unaudited;
  const binary::DebugFiles* debug_files = nullptr;
};

struct Identity {
  std::string path;
  std::string name;
  std::string sha256;
  std::string build_id;
};

// A file in both releases, or one that was added or removed.
struct FilePair {
  std::optional<Identity> before;
  std::optional<Identity> after;
  audit::FileAudit facts; // of the new file, without its findings and the names of its functions

  const Identity& latest() const { return after ? *after : *before; }
};

// What happened to one mitigation in one file.
struct Change {
  std::size_t file = 0;   // an index into Difference::files
  std::string mitigation; // empty if the new file could not be audited at all
  Coverage before;
  Coverage after;
  std::vector<Site> functions; // with a site and its source line, where there is one
  std::string reason;
  bool is_against_release = false; // the file is new or had no sites, so `before` is the release's
  bool sites_vanished = false;     // no unprotected site is left to give a reason
  std::string cause;
};

struct Difference {
  std::vector<FilePair> files;
  std::vector<Change> regressions;
  std::vector<Change> improvements;
  std::vector<Change> doubts;                  // a loss can be neither shown nor ruled out
  std::vector<inventory::Unaudited> unaudited; // of both releases
};

// Of the options, only the scope, the mitigations and the wish for languages count.
Difference compare_releases(const Release& old_release, const Release& new_release,
                            const audit::Options& options = {}, const Demands& demands = {});

} // namespace flagcost::diff
