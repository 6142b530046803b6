#include "audit/binary/arch/x86/reader.hpp"

#include <llvm/BinaryFormat/ELF.h>

namespace flagcost::binary::x86 {
namespace {

RelocationKind relocation_kind(std::uint32_t type) {
  switch (type) {
  case llvm::ELF::R_X86_64_64:
    return RelocationKind::pointer;
  case llvm::ELF::R_X86_64_RELATIVE:
    return RelocationKind::relative;
  case llvm::ELF::R_X86_64_IRELATIVE:
    return RelocationKind::resolver;
  case llvm::ELF::R_X86_64_JUMP_SLOT:
  case llvm::ELF::R_X86_64_GLOB_DAT:
  case llvm::ELF::R_X86_64_TPOFF64:
    return RelocationKind::import_slot;
  case llvm::ELF::R_X86_64_NONE:
  case llvm::ELF::R_X86_64_COPY:
  case llvm::ELF::R_X86_64_DTPMOD64:
  case llvm::ELF::R_X86_64_DTPOFF64:
  case llvm::ELF::R_X86_64_TLSDESC:
  case llvm::ELF::R_X86_64_SIZE32:
  case llvm::ELF::R_X86_64_SIZE64:
    return RelocationKind::other;
  default:
    return RelocationKind::unknown;
  }
}

bool relocate(std::uint32_t type, Address place, Address value, std::span<char> bytes) {
  const auto write = [&](Address field, std::size_t size) {
    return size <= bytes.size() && std::memcpy(bytes.data(), &field, size);
  };
  switch (type) {
  case llvm::ELF::R_X86_64_64:
  case llvm::ELF::R_X86_64_GOT64: // these count from the GOT, whose address is taken to be 0
  case llvm::ELF::R_X86_64_GOTOFF64:
  case llvm::ELF::R_X86_64_GOTPLT64:
  case llvm::ELF::R_X86_64_PLTOFF64:
    return write(value, 8);
  case llvm::ELF::R_X86_64_32:
  case llvm::ELF::R_X86_64_32S:
    return write(value, 4);
  case llvm::ELF::R_X86_64_PC64:
  case llvm::ELF::R_X86_64_GOTPC64:
    return write(value - place, 8);
  case llvm::ELF::R_X86_64_PC32:
  case llvm::ELF::R_X86_64_PLT32:
  case llvm::ELF::R_X86_64_GOTPCREL:
  case llvm::ELF::R_X86_64_GOTPCRELX:
  case llvm::ELF::R_X86_64_REX_GOTPCRELX:
  case llvm::ELF::R_X86_64_GOTTPOFF:
    return write(value - place, 4);
  default:
    return true;
  }
}

std::unique_ptr<CodeReader> make_reader(const Binary& binary) {
  return std::make_unique<Reader>(binary);
}

} // namespace

constexpr std::array<Feature, 2> features{
    {{"ibt", ibt_feature}, {"shadow-stack", shadow_stack_feature}}};

const Architecture architecture{.name = "x86-64",
                                .elf_machine = llvm::ELF::EM_X86_64,
                                .feature_property = llvm::ELF::GNU_PROPERTY_X86_FEATURE_1_AND,
                                .features = features,
                                .multiarch = "x86_64-linux-gnu",
                                .relocation_kind = relocation_kind,
                                .relocate = relocate,
                                .make_reader = make_reader};

} // namespace flagcost::binary::x86
