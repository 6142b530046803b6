#include "base/recipe/variables.hpp"

#include "base/support/pattern.hpp"
#include "base/support/terminal.hpp"
#include "base/support/variables_protocol.hpp"

#include <glob.h>

#include <cstring>

namespace flagcost::recipe {
namespace {

// The loader looks for a bare name itself, and $BUILD is known only in a run.
std::string find_library(const std::string& name, const fs::path& folder) {
  if (!contains(name, "/") || name.starts_with('$')) {
    return name;
  }
  if (std::error_code absent; fs::exists(folder / name, absent)) {
    return (folder / name).lexically_normal();
  }
  glob_t found{};
  glob(name.c_str(), GLOB_BRACE, nullptr, &found);
  const Strings files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  const auto is_older = [](const std::string& one, const std::string& other) {
    return strverscmp(one.c_str(), other.c_str()) < 0;
  };
  return files.empty() ? name : fs::absolute(std::ranges::max(files, is_older)).string();
}

} // namespace

bool is_variable(std::string_view word) {
  static const Pattern assignment(R"(^[A-Za-z_]\w*=)");
  return assignment.find(word, 0).has_value();
}

std::string read_variable(const std::string& name, const std::string& value,
                          const fs::path& folder) {
  if (!is_variable(name + "=") || contains(name, "=") || name.starts_with("FLAGCOST_")) {
    fail("'{}' cannot be set; a variable's name has letters, digits and _, and does not start "
         "with FLAGCOST_",
         printable(name));
  }
  static const Pattern for_builds(R"(^((C|CXX|CPP|LD|AS|RUST)FLAGS|CC|CXX|(CARGO|DEB)_\w+)$)");
  if (for_builds.find(name, 0)) {
    fail("{} is for builds, but a variant's variables reach only the measured program; give the "
         "flags themselves, as in -v 'mine=-O3 -Coverflow-checks=yes'",
         name);
  }
  if (printable(value) != value) {
    fail("the value of {} has a control character, such as a line break; leave it out", name);
  }
  if (name != preload_variable) {
    return name + "=" + value;
  }
  Strings libraries;
  for (const std::string& item : distinct(split(value, ':'))) {
    // The loader splits at spaces too, but the name of a file that is there stays whole.
    std::error_code absent;
    const bool is_whole = item.starts_with('$') || fs::exists(folder / item, absent);
    for (const std::string& library : is_whole ? Strings{item} : distinct(split(item, ' '))) {
      libraries.push_back(find_library(library, folder));
    }
  }
  return name + "=" + join(libraries, ":");
}

std::optional<std::string> add_setting(Strings& settings, const std::string& setting) {
  const std::string name = name_of_variable(setting);
  std::string* const earlier = find_by(settings, name, name_of_variable);
  if (!earlier) {
    settings.push_back(setting);
  } else if (program_variables::list_rule_for(name) != program_variables::ListRule::no_list) {
    Strings items = split(value_of_variable(*earlier), ':');
    append(items, split(value_of_variable(setting), ':'));
    *earlier = name + "=" + join(distinct(items), ":");
  } else if (*earlier != setting) {
    return std::exchange(*earlier, setting);
  }
  return std::nullopt;
}

} // namespace flagcost::recipe
