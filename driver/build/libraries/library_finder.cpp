#include "build/libraries/library_finder.hpp"

#include "base/recipe/recipe.hpp"

namespace flagcost::libraries {

using source::InstalledPackage;

LibraryFinder::LibraryFinder(std::map<std::string, Library> recipes)
    : _recipes(std::move(recipes)) {}

// A recipe without a source of its own gets that of the installed package.
Library LibraryFinder::with_source(Library library) const {
  Source& source = library.workload.source;
  if (!source.path.empty() || !source.url.empty() || !source.git.empty()) {
    return library;
  }
  const auto package = std::ranges::find_if(_installed, [&](const InstalledPackage& one) {
    return source.debian.empty() ? contains(library.installed, one.name)
                                 : one.source == source.debian;
  });
  if (package != _installed.end()) {
    source.debian = package->source;
    source.version = package->source_version;
  } else if (source.debian.empty()) {
    fail("{0} is built from the source of the package {1}, which is not installed here; define "
         "[library.{0}] with a 'source' in a file for --recipes",
         library.workload.name, library.installed.front());
  }
  return library;
}

const Library* LibraryFinder::recipe_for_source(const std::string& source) const {
  for (const auto& package : _installed) {
    for (const auto& [name, recipe] : _recipes) {
      if (package.source == source && contains(recipe.installed, package.name)) {
        return &recipe;
      }
    }
  }
  return nullptr;
}

Library LibraryFinder::of_package(const InstalledPackage& package) const {
  for (const auto& [name, recipe] : _recipes) {
    if (contains(recipe.installed, package.name)) {
      return with_source(recipe);
    }
  }
  // A source gets a recipe because its own rules take too long. Those of gcc take hours.
  if (const Library* recipe = recipe_for_source(package.source)) {
    fail("{} comes from {}, of which flagcost builds only {}", package.name, package.source,
         recipe->workload.name);
  }
  return with_source(recipe::debian_library(package.source, {}));
}

Library LibraryFinder::named(const std::string& name) const {
  if (_recipes.contains(name)) {
    return with_source(_recipes.at(name));
  }
  if (const Library* recipe = recipe_for_source(name)) {
    return with_source(*recipe);
  }
  if (const auto* package = find_by(_installed, name, &InstalledPackage::name)) {
    return of_package(*package);
  }
  return with_source(recipe::debian_library(name, fs::current_path()));
}

Library LibraryFinder::owning(const fs::path& file) const {
  const auto* package =
      find_by(_installed, source::package_of(file).value_or(""), &InstalledPackage::name);
  if (!package) {
    fail("no Debian package installed it");
  }
  return of_package(*package);
}

} // namespace flagcost::libraries
