#pragma once

#include "audit/binary/binary.hpp"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

namespace flagcost::binary {

// LLVM's reader over some of the debug sections of one image.
struct Dwarf {
  enum class Part : std::uint8_t { line_tables, units, all };

  Dwarf(const Image& image, Part part);

  llvm::DWARFDataExtractor line_tables();

  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  std::unique_ptr<llvm::DWARFContext> context;
};

// Whether the line table at `start` can be given to LLVM, which trusts the counts and forms in its
// header, and crashes or loops on wrong ones.
bool has_sound_header(const llvm::DWARFDataExtractor& section, std::uint64_t start);

} // namespace flagcost::binary
