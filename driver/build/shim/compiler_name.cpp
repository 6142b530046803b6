#include "build/shim/compiler_name.hpp"
#include "base/support/files.hpp"

namespace flagcost::shim {
namespace {

constexpr auto compiler_stems = std::to_array<CompilerName>({
    {"cc"},
    {"gcc"},
    {"clang"},
    {"c++", true},
    {"g++", true},
    {"clang++", true},
    {"c89", false, "-std=c89"},
    {"c89-gcc", false, "-std=c89"},
    {"c99", false, "-std=c99"},
    {"c99-gcc", false, "-std=c99"},
    {"c11", false, "-std=c11"},
    {"c17", false, "-std=c17"},
});

constexpr auto native_triplets = std::to_array<std::string_view>({
    "",
    "x86_64-linux-gnu-",
    "x86_64-pc-linux-gnu-",
    "x86_64-unknown-linux-gnu-",
    "x86_64-redhat-linux-",
    "x86_64-suse-linux-",
    "x86_64-alpine-linux-musl-",
});

} // namespace

std::optional<CompilerName> parse_compiler_name(std::string_view name) {
  if (const auto dash = name.find_last_not_of("0123456789.");
      dash != std::string_view::npos && name[dash] == '-' && dash + 1 < name.size()) {
    name = name.substr(0, dash);
  }
  for (const auto& known : compiler_stems) {
    if (name.ends_with(known.stem) &&
        std::ranges::count(native_triplets, name.substr(0, name.size() - known.stem.size())) > 0) {
      return known;
    }
  }
  return std::nullopt;
}

Strings names_on_path(std::string_view search_path, bool (*is_wanted)(std::string_view name)) {
  Strings names;
  for (const auto& folder : split(search_path, ':')) {
    std::error_code ignored;
    for (fs::directory_iterator at(folder, ignored), end; at != end; at.increment(ignored)) {
      if (const std::string name = at->path().filename(); is_wanted(name)) {
        append_new(names, {name});
      }
    }
  }
  return names;
}

Strings stand_in_names(std::string_view search_path) {
  // A build that finds a name such as gcc-13 assumes that it has that compiler. So a rare name gets
  // a stand-in only if the system has it too.
  Strings names = {"c89", "c99"};
  for (const std::string prefix : {"", "x86_64-linux-gnu-", "x86_64-pc-linux-gnu-"}) {
    for (const char* stem : {"cc", "c++", "gcc", "g++", "clang", "clang++"}) {
      names.push_back(prefix + stem);
    }
  }
  append_new(names, names_on_path(search_path, [](std::string_view name) {
               return parse_compiler_name(name).has_value();
             }));
  return names;
}

} // namespace flagcost::shim
