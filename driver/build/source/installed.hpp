#pragma once

#include "base/support/files.hpp"
#include "base/support/text.hpp"

// What dpkg knows of this system. A system without dpkg has no packages.
namespace flagcost::source {

struct InstalledPackage {
  std::string name;
  std::string source; // the name of its source package
  std::string source_version;
};

std::vector<InstalledPackage> installed_packages();

// Names the package that installed a file, which is given with its links resolved.
std::optional<std::string> package_of(const fs::path& file);

} // namespace flagcost::source
