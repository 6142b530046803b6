#include "recipe/debian_rules.hpp"

#include "support/error.hpp"
#include "support/installation.hpp"
#include "support/pattern.hpp"

namespace flagcost::recipe {

void build_by_debian_rules(Workload& workload, const std::string& package, const fs::path& folder) {
  if (contains(package, "/") || package.ends_with(".dsc") || package == "." || package == "..") {
    workload.source = {.path = folder / package};
  } else if (Pattern("^[a-z0-9][a-z0-9+.-]+$").find(package, 0)) {
    workload.source = {.debian = package};
  } else {
    fail("'{}' is not the name of a Debian package; write it like lz4, or give a path like ./{}",
         package, package);
  }
  workload.build.copy_to = "source";
  workload.build.script = read_file(data_folder() / "recipes/debian-rules.sh");
  workload.build.test = "true"; // the rules have run the tests, as the build saw TESTS=yes
  workload.build.installed_in = "root";
}

Workload debian_workload(const std::string& package, const fs::path& folder) {
  Workload workload{.name = package,
                    .recipe = fmt::format("deb: {}\n", package),
                    .check = {.whole_stdout = false}};
  build_by_debian_rules(workload, package, folder);
  if (!workload.source.path.empty()) {
    const fs::path path = (fs::weakly_canonical(workload.source.path) / "").parent_path();
    workload.name = split(path.filename().string(), '_').front();
  }
  return workload;
}

} // namespace flagcost::recipe
