#pragma once

#include "audit/binary/code_map.hpp"
#include "audit/binary/debug/line_table.hpp"
#include "build/builder/builder.hpp"
#include "build/builder/cache.hpp"
#include "build/libraries/library_set.hpp"
#include "study/explain/explain.hpp"

// The two builds that an explanation compares, and the way to make them again from stored results.
namespace flagcost::explain {

using Branch = binary::CodeMap::Branch;
using Routine = binary::CodeMap::Routine;

// Names a file as reports do: relative to the build's tree, if it lies there. The name is then the
// same in both builds.
inline std::string name_in_tree(const fs::path& file, const fs::path& tree) {
  return (is_within(file, tree) ? file.lexically_relative(tree) : file).string();
}

// An executable or shared library that the run loads, of the build or of a rebuilt library.
struct LoadedProgram {
  LoadedProgram(const fs::path& file, fs::path build_tree, std::vector<fs::path> source_folders)
      : path(file), tree(std::move(build_tree)), code(file),
        lines(code.binary(), std::move(source_folders)) {}

  fs::path path;
  fs::path tree; // that of the workload's build
  binary::CodeMap code;
  binary::LineTable lines;
};

// The address of an instruction, and the program that it is in.
struct CodeAddress {
  LoadedProgram* program = nullptr;
  std::uint64_t address = 0;

  auto operator<=>(const CodeAddress&) const = default;
  const Routine* routine() const { return program->code.routine_at(address); }
  const binary::SourceLocation& location() const { return program->lines.find(address); }
  // Returns null if the instruction is not a branch that the code map knows.
  const Branch* branch() const;
};

using CodeAddresses = std::vector<CodeAddress>;

struct ComparedBuild {
  Variant variant;
  build::Build build;
  libraries::LibrarySet library_set;
  std::deque<LoadedProgram> programs;
  Strings notes; // what limits an explanation that rests on this build

  // The indirect calls and jumps in the programs' own code, by the name of their function.
  std::map<std::string, CodeAddresses> indirect_branches();
};

struct BuildPair {
  ComparedBuild baseline;
  ComparedBuild variant;
};

// Builds a workload under a variant and its baseline as they were measured, but with line tables.
// Throws Error if the source is gone or has changed, or if a build fails.
BuildPair rebuild(const Results& results, const Workload& workload, const Variant& variant,
                  const ExplainRequest& request, const build::Cache& cache, Progress& progress);

} // namespace flagcost::explain
