#include "build/libraries/library_set.hpp"

#include "audit/binary/binary.hpp"
#include "base/support/hash.hpp"

namespace flagcost::libraries {
namespace {

// A plug-in is loaded by its path, so a copy under its name would never be found.
bool is_found_by_name(const std::string& soname) {
  return soname.starts_with("lib") || soname.starts_with("ld-");
}

} // namespace

std::string soname_of(const fs::path& file) {
  try {
    return binary::read_binary(file).soname;
  } catch (const Error&) { // it is no ELF file, or one for 32 bits
    return "";
  }
}

void BuiltLibrary::find_files() {
  if (build.failure) {
    return;
  }
  const fs::path root = build.tree / recipe.workload.build.installed_in;
  if (name() == rust_library) {
    for (const fs::path& file : files_below(root)) {
      files.try_emplace(file.lexically_relative(root),
                        build::LibraryFile{file, sha256_of_file(file)});
    }
    if (files.empty()) {
      build.failure = fmt::format("the build left no crate in {}", root.string());
    }
    return;
  }
  auto candidates = fs::is_directory(root) ? build::programs_in(root) : std::vector<fs::path>();
  // A package may have several flavours of a library. The one that this system has comes first, and
  // then the one in the least special folder.
  std::ranges::stable_sort(candidates, {}, [&](const fs::path& file) {
    std::error_code unreadable;
    return std::pair(!fs::exists("/" / file.lexically_relative(root), unreadable),
                     std::distance(file.begin(), file.end()));
  });
  for (const auto& file : candidates) {
    if (const std::string soname = soname_of(file);
        is_found_by_name(soname) && !contains(soname, "/")) {
      files.try_emplace(soname, build::LibraryFile{file, sha256_of_file(file)});
    }
  }
  if (files.empty()) {
    build.failure =
        fmt::format("the build left no shared library with a soname in {}", root.string());
  }
}

build::LibraryFiles LibrarySet::files() const {
  build::LibraryFiles all;
  for (const auto& library : libraries) {
    all.insert(library->files.begin(), library->files.end());
  }
  return all;
}

build::Builder library_builder(const fs::path& cache, unsigned jobs) {
  // No run uses these builds in place, so machines need no separate sets of them.
  return build::Builder({.cache = cache, .jobs = jobs, .is_for_libraries = true});
}

} // namespace flagcost::libraries
