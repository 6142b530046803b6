#pragma once

#include "base/model/explanation.hpp"
#include "base/support/files.hpp"

namespace flagcost::study {

// Turns edits of a build's files into patches of its source, each on top of those before it.
class Patches {
public:
  // The source lies in `source`, and was copied to `copy_to` within the build's tree.
  Patches(fs::path source, fs::path copy_to)
      : _source(std::move(source)), _copy_to(std::move(copy_to)) {}

  // Returns the file's name from the top of the source.
  std::string name_of(const std::string& file) const;
  // Returns a unified diff for `patch -p1`. There is none if the edit has been made already, or if
  // the build has made the file or changed it around the edit.
  std::optional<std::string> patch_for(const SourceEdit& edit) const;
  void keep(const SourceEdit& edit) { _kept.push_back(edit); }

private:
  fs::path _source;
  fs::path _copy_to;
  std::vector<SourceEdit> _kept;
};

} // namespace flagcost::study
