#pragma once

#include "audit/diff/diff.hpp"
#include "build/builder/builder.hpp"
#include "build/libraries/library_set.hpp"
#include "measure/run/executor.hpp"
#include "measure/verify/build_options.hpp"

namespace flagcost::verify {

// A build of the same workload in another folder.
struct OtherBuild {
  std::string variant;
  bool is_baseline = false;
  const build::Build* build = nullptr;
};

// One build of a workload, and what a run of it was seen to use.
struct Evidence {
  const Workload& workload;
  const Variant& variant;
  const build::Build& build;
  std::vector<fs::path> programs;   // all executables and shared libraries that the build made
  run::Usage used;                  // `opened` holds those of `programs` that the run used
  bool is_watched = false;          // if not, the run is taken to use all of `programs`
  std::vector<fs::path> read_files; // all that the run read
  std::vector<OtherBuild> others;
  libraries::LibrarySet library_set; // the libraries that were rebuilt for it
  libraries::LibrarySet baseline_library_set;
  bool is_of_tests = false; // the run is the test command, which has the shim

  std::string short_name(const fs::path& file) const {
    return is_within(file, build.tree) ? file.lexically_relative(build.tree) : file.filename();
  }
};

// The files that a build made and its runs asked for. Each says whether its content was read.
struct BuildFiles {
  fs::path tree;
  std::map<fs::path, bool> in_tree; // by their paths within the tree
  std::vector<fs::path> elsewhere;  // those that the build wrote outside its tree, and runs read
};

// Decides which builds of one workload may get a number: the code that a run loads must be the
// build's own, and must really have the variant's flags.
class Verifier {
public:
  Verifier(const Study& study, const recipe::Implications& implications)
      : _study(study), _implications(implications) {}

  // Audits a build and compares it with its baseline, which must have been
  // examined before. The record's status is `ok`, or `not_applied` with a reason.
  BuildRecord examine(const Evidence& all);

private:
  // What later builds are compared with.
  struct Examined {
    BuildRecord record; // with the coverage of all that it was audited for
    diff::Release programs;
    BuildFiles files;
    std::vector<OwnFlag> own_flags;
    std::map<std::string, fs::path> outside_libraries;
    bool has_passed = false;
  };

  const Examined& audit(const Evidence& evidence);
  BuildRecord examine_baseline(const Evidence& evidence);
  BuildRecord examine_variant(const Evidence& evidence);
  std::optional<std::string> why_less_protected(const Variant& variant) const;

  const Study& _study;
  const recipe::Implications& _implications;
  std::map<std::string, Examined> _examined; // by variant
};

} // namespace flagcost::verify
