#pragma once

#include "binary/code_map.hpp"
#include "binary/line_table.hpp"
#include "build/builder.hpp"
#include "model/results.hpp"

#include <deque>

namespace flagcost::explain {

struct Program {
  Program(const fs::path& file, std::vector<fs::path> roots)
      : path(file), code(file), lines(file, std::move(roots)) {}

  fs::path path;
  binary::CodeMap code;
  binary::LineTable lines;
};

// One of the two builds that are compared, with the programs that its run loads.
struct Subject {
  Variant variant;
  build::Build build;
  std::deque<Program> programs;

  // As a report names it: within the tree, if it lies there.
  std::string short_name(const fs::path& file) const {
    return (is_within(file, build.tree) ? file.lexically_relative(build.tree) : file).string();
  }
};

// An instruction of one of a subject's programs.
struct Spot {
  Program* program = nullptr;
  std::uint64_t address = 0;

  auto operator<=>(const Spot&) const = default;
  const binary::CodeMap::Routine* routine() const { return program->code.routine_at(address); }
  const binary::SourceLocation& location() const { return program->lines.find(address); }
  // The indirect branch or PLT call at this very address, or null.
  const binary::CodeMap::Branch* site() const;
};

} // namespace flagcost::explain
