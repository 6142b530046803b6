#include "study/provenance.hpp"

#include "support/hash.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace flagcost::study {
namespace {

// Build systems try the compiler out before they use it, or before they use another.
bool is_compiler_check(const fs::path& source) {
  return source.stem() == "conftest" || contains(source.string(), "/CMakeFiles/3.") ||
         contains(source.string(), "/CMakeFiles/4.") ||
         contains(source.string(), "/CMakeScratch/") || contains(source.string(), "/CMakeTmp/") ||
         contains(source.string(), "/Modules/CMake") ||
         contains(source.string(), "/meson-private/");
}

// By name, because builds move and copy what they make.
std::set<fs::path> names_of_outputs(const build::Build& build) {
  std::set<fs::path> names;
  for (const auto& invocation : build.log) {
    for (const auto& output : invocation.outputs) {
      names.insert(output.filename());
    }
  }
  return names;
}

} // namespace

bool compiled_anything(const build::Build& build) {
  return std::ranges::any_of(build.log, [](const shim::Invocation& invocation) {
    return !std::ranges::all_of(invocation.sources, is_compiler_check);
  });
}

std::vector<fs::path> foreign_programs(const Observed& observed) {
  const auto ours = names_of_outputs(*observed.build);
  std::vector<fs::path> foreign = observed.loaded;
  std::erase_if(foreign, [&](const fs::path& program) {
    return std::ranges::any_of(observed.built, [&](const fs::path& original) {
      return ours.contains(original.filename()) &&
             (original == program || (fs::file_size(original) == fs::file_size(program) &&
                                      sha256_of_file(original) == sha256_of_file(program)));
    });
  });
  return foreign;
}

Strings foreign_objects(const build::Build& build) {
  std::set<fs::path> files;
  for (const auto& invocation : build.log) {
    for (const auto& word :
         invocation.kind == shim::Invocation::Kind::compile ? Strings() : invocation.arguments) {
      if (!word.starts_with('-') && word.ends_with(".o")) {
        files.insert((invocation.directory / word).lexically_normal());
      }
    }
  }
  std::ranges::copy(files_below(build.tree), std::inserter(files, files.end()));
  const auto ours = names_of_outputs(build);
  Strings foreign;
  for (const auto& file : files) {
    const std::string name = file.lexically_relative(build.tree).string();
    if (file.extension() == ".o" && is_within(file, build.tree) &&
        !ours.contains(file.filename())) {
      foreign.push_back(name);
    } else if (file.extension() == ".a") {
      for (const auto& member : lines(capture({.arguments = {"ar", "t", file.string()}}).out)) {
        // libtool renames the members whose names clash.
        const std::string plain = fs::path(member).filename().string();
        if (!ours.contains(plain) &&
            !(plain.starts_with("lt") && ours.contains(plain.substr(plain.find('-') + 1)))) {
          foreign.push_back(fmt::format("{}({})", name, plain));
        }
      }
    }
  }
  // An object that lies in the tree and in an archive counts once.
  std::set<std::string> seen;
  std::erase_if(foreign, [&](const std::string& name) {
    const std::size_t start = name.find_last_of("/(") + 1;
    return !seen.insert(name.substr(start, name.rfind(".o") - start)).second;
  });
  return foreign;
}

} // namespace flagcost::study
