#pragma once

#include "base/model/library.hpp"
#include "build/source/installed.hpp"

#include <map>

namespace flagcost::libraries {

// Finds out how a library is built: by a recipe if there is one, and otherwise by the rules of its
// Debian package. Its source is that of the version that is installed.
class LibraryFinder {
public:
  explicit LibraryFinder(std::map<std::string, Library> recipes);

  // The name is that of a recipe, of a source package or of an installed package, or the path of a
  // package's source. Throws Error.
  Library named(const std::string& name) const;

  // Finds the library that one of the system's files belongs to. Throws Error with the reason why
  // there is none to rebuild.
  Library owning(const fs::path& file) const;

private:
  Library with_source(Library library) const;
  Library of_package(const source::InstalledPackage& package) const;
  const Library* recipe_for_source(const std::string& source) const;

  std::map<std::string, Library> _recipes;
  std::vector<source::InstalledPackage> _installed = source::installed_packages();
};

} // namespace flagcost::libraries
