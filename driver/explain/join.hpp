#pragma once

#include "explain/source_index.hpp"

// From an instruction to the construct behind it, through the line table.
namespace flagcost::explain {

// A place in the source. Both builds of one program give equal ones.
struct Joined {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  std::string kind;
  std::string detail;
  std::string key; // as in Construct

  auto operator<=>(const Joined&) const = default;
};

// For an indirect branch or a call through the PLT, always something, if only its line. For any
// other instruction, the switch or inline assembly that it belongs to, or nothing.
std::optional<Joined> join(Spot spot, const Subject& subject, const SourceIndex& index);

// Why the compiler left this instruction alone, if the source tells: inline assembly, or an
// attribute. Else as join(), or only its line.
Joined join_unprotected(Spot spot, const Subject& subject, const SourceIndex& index);

// The compiled files that may hold what stands behind this instruction.
std::set<fs::path> files_behind(Spot spot);

SourceSite site_of(const Joined& joined, const Subject& subject);

} // namespace flagcost::explain
