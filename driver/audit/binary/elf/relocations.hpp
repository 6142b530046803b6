#pragma once

#include "audit/binary/elf/image.hpp"

// Reads tables of relocations, in whichever form they are packed.
namespace flagcost::binary {

struct Relocation {
  Address place = 0;
  std::uint32_t type = 0;
  std::uint32_t symbol = 0;
  std::optional<Address> addend; // without one, the place itself holds it
};

// Gives nothing if the section is no table of a known form. Throws Error if it is damaged.
std::optional<std::vector<Relocation>> relocations_in(const ElfImage& image,
                                                      const ElfImage::Section& section);

// Whether the section's name says that it holds relocations, whatever its type says.
bool is_named_as_relocations(const ElfImage& image, const ElfImage::Section& section);

// The places of the tables that a dynamic section tells the loader to apply.
std::vector<Range> tables_to_apply(llvm::ArrayRef<ElfImage::File::Elf_Dyn> dynamic);

} // namespace flagcost::binary
