#pragma once

#include "base/model/results.hpp"
#include "build/builder/builder.hpp"

// The rebuilt libraries on which one build of a workload runs.
namespace flagcost::libraries {

// A library, built under one variant. The workloads that load it share it.
struct BuiltLibrary {
  LibraryVariant recipe;
  build::Build build;
  build::LibraryFiles files;

  const std::string& name() const { return recipe.workload.name; }
  build::BuildRequest request(const source::Snapshot& source,
                              const build::Toolchain* toolchain) const {
    return {&recipe.workload, &source, toolchain, recipe.flags};
  }
  // Finds the shared libraries that the build has installed. Without any, the build has failed.
  void find_files();
};

struct LibrarySet {
  std::vector<std::shared_ptr<const BuiltLibrary>> libraries;
  Strings notes;                  // on the libraries that were left as the system has them
  std::optional<Failure> failure; // it lacks a library that it must have

  build::LibraryFiles files() const;
};

// Returns the name by which programs ask for a shared library, or no text for any other file.
std::string soname_of(const fs::path& file);

// Returns the builder for libraries. All that use a cache share these builds, on any machine.
build::Builder library_builder(const fs::path& cache, unsigned jobs);

} // namespace flagcost::libraries
