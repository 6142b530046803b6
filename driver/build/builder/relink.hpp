#pragma once

#include "build/builder/padding.hpp"
#include "build/shim/links.hpp"
#include "build/shim/object_files.hpp"

namespace flagcost::build {

// Links one program or shared library again, in other layouts. They stay in the cache.
class Relinker {
public:
  // `program` may be a stripped or installed copy of what the build in `build_folder` linked.
  // Throws Error if the build made no such file through the compiler.
  Relinker(const fs::path& program, const fs::path& build_folder, fs::path temporary_folder);

  // Links the layouts from 1 to `count` that are missing. Throws Error.
  void make_layouts(unsigned count);
  fs::path file_of(unsigned layout) const { return _layouts / std::to_string(layout); }

private:
  // Shared libraries that the build has since removed get their names back in `folder`.
  Strings arguments_with(Padding& padding, const fs::path& folder) const;

  shim::Link _link;
  shim::LoaderRequests _requests; // the program's, which installing may have changed
  bool _is_stripped = false;
  fs::perms _permissions;
  fs::path _layouts;
  fs::path _temporary_folder;
};

} // namespace flagcost::build
