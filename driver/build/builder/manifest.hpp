#pragma once

#include "base/support/trace_log.hpp"
#include "build/builder/variables.hpp"

namespace flagcost::build {

// What a build did outside the cache.
struct OutsideFiles {
  std::map<fs::path, std::string> written; // each with the hash that the build left it with
  std::vector<fs::path> linked;            // the objects and libraries that it read
};

// What a finished build made, and all that it used besides what its key covers. The build is reused
// only while all of that is as it was.
class Manifest {
public:
  // `uses` and `variables` are those of the build's scripts, whose text is `scripts`. What lies in
  // `work_folders` belongs to flagcost, and is no input.
  static Manifest of_build(const fs::path& tree, const std::vector<fs::path>& work_folders,
                           const FileUses& uses, const Variables& variables,
                           std::string_view scripts);
  // Returns nothing if the file is not there, or is damaged.
  static std::optional<Manifest> read(const fs::path& file);
  void write(const fs::path& file) const;

  // Both name something that has changed since the build, if anything has.
  std::optional<std::string> changed_in_tree() const;
  std::optional<std::string> changed_input(const Variables& variables) const;

  // Removes what has been added to the tree.
  void clean(const fs::path& tree) const;

  OutsideFiles outside_files() const;

private:
  enum class Role : std::uint8_t { in_tree, read, listed, looked_at, written, linked, variable };

  static std::string state_of(Role role, const fs::path& path);
  void add(Role role, const fs::path& path) { _states[{role, path}] = state_of(role, path); }
  void add_outside(const fs::path& path, const FileUse& use);
  void add_variables_named_in(std::string_view text, const Variables& variables);

  std::map<std::pair<Role, std::string>, std::string> _states; // by a path or a variable's name
};

} // namespace flagcost::build
