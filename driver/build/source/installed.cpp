#include "build/source/installed.hpp"

#include "base/support/process.hpp"

namespace flagcost::source {

std::vector<InstalledPackage> installed_packages() {
  const Captured query = capture(
      {.arguments = {"dpkg-query", "-W",
                     "-f=${db:Status-Status} ${Package} ${source:Package} ${source:Version}\n"}});
  std::vector<InstalledPackage> packages;
  for (const auto& line : lines(query.out)) {
    if (const Strings fields = split(line, ' '); fields.size() == 4 && fields[0] == "installed") {
      packages.push_back({fields[1], fields[2], fields[3]});
    }
  }
  return packages;
}

std::optional<std::string> package_of(const fs::path& file) {
  Strings arguments{"dpkg-query", "-S", file};
  if (is_within(file, "/usr")) { // a package may know /usr/lib by its older name /lib
    arguments.push_back("/" / file.lexically_relative("/usr"));
  }
  // A line reads "libc6:amd64: /lib/...", unless it tells of a diversion.
  for (const auto& line : lines(capture({.arguments = arguments}).out)) {
    if (std::string name = split(line, ':').front(); !contains(name, " ")) {
      return name;
    }
  }
  return std::nullopt;
}

} // namespace flagcost::source
