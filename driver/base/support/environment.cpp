#include "base/support/environment.hpp"

#include "base/support/text.hpp"

#include <unistd.h>

#include <cstdlib>

namespace flagcost {

std::string environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value ? value : "";
}

std::vector<fs::path> find_programs(const std::string& name) {
  std::vector<fs::path> found;
  const Strings folders =
      contains(name, "/") ? Strings{""} : split(environment_variable("PATH"), ':');
  for (const auto& folder : folders) {
    const fs::path path = fs::path(folder) / name;
    std::error_code unreadable;
    if (fs::is_regular_file(path, unreadable) && access(path.c_str(), X_OK) == 0) {
      found.push_back(fs::absolute(path).lexically_normal());
    }
  }
  return found;
}

} // namespace flagcost
