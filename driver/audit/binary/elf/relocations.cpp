#include "audit/binary/elf/relocations.hpp"

#include <llvm/Support/DataExtractor.h>

namespace flagcost::binary {
namespace {

template <typename Entries>
std::vector<Relocation> relocations_from(const Entries& entries) {
  return transformed(entries, [](const auto& entry) {
    Relocation relocation{entry.r_offset, entry.getType(false), entry.getSymbol(false)};
    if constexpr (requires { entry.r_addend; }) {
      relocation.addend = static_cast<Address>(std::int64_t{entry.r_addend});
    }
    return relocation;
  });
}

// A packed table starts with its number of entries, for which LLVM makes room without a check.
void check_count(const ElfImage& image, std::uint64_t count) {
  if (count > image.file().getBufSize()) {
    fail("is corrupt: a table claims more relocations than the file has bytes");
  }
}

std::vector<Relocation> android_relocations(const ElfImage& image,
                                            const ElfImage::Section& section) {
  std::uint64_t after_magic = 4;
  const llvm::DataExtractor header(image.bytes(section), true, sizeof(Address));
  check_count(image, static_cast<std::uint64_t>(header.getSLEB128(&after_magic)));
  auto relocations = relocations_from(checked(image.file().android_relas(section)));
  if (section.sh_type == elf::SHT_ANDROID_REL) {
    std::ranges::for_each(relocations, [](Relocation& one) { one.addend.reset(); });
  }
  return relocations;
}

std::vector<Relocation> compact_relocations(const ElfImage& image,
                                            const ElfImage::Section& section) {
  const auto bytes = checked(image.file().getSectionContents(section));
  check_count(image, checked(image.file().getCrelHeader(bytes)) / 8);
  const auto [without_addends, with_addends] = checked(image.file().decodeCrel(bytes));
  return with_addends.empty() ? relocations_from(without_addends) : relocations_from(with_addends);
}

} // namespace

std::optional<std::vector<Relocation>> relocations_in(const ElfImage& image,
                                                      const ElfImage::Section& section) {
  const ElfImage::File& file = image.file();
  switch (section.sh_type) {
  case elf::SHT_RELA:
    return relocations_from(checked(file.relas(section)));
  case elf::SHT_REL:
    return relocations_from(checked(file.rels(section)));
  case elf::SHT_RELR:
  case elf::SHT_ANDROID_RELR:
    return relocations_from(file.decode_relrs(checked(file.relrs(section))));
  case elf::SHT_ANDROID_REL:
  case elf::SHT_ANDROID_RELA:
    return android_relocations(image, section);
  case elf::SHT_CREL:
    return compact_relocations(image, section);
  default:
    return std::nullopt;
  }
}

bool is_named_as_relocations(const ElfImage& image, const ElfImage::Section& section) {
  const std::string_view name = image.name(section);
  return !image.bytes(section).empty() &&
         std::ranges::any_of(std::array{".rel.", ".rela.", ".relr.", ".crel."},
                             [&](const char* start) { return name.starts_with(start); });
}

std::vector<Range> tables_to_apply(llvm::ArrayRef<ElfImage::File::Elf_Dyn> dynamic) {
  // The tags of each table's address and size. A compact table holds its own size.
  constexpr auto tags = std::to_array<std::pair<std::int64_t, std::int64_t>>(
      {{elf::DT_RELA, elf::DT_RELASZ},
       {elf::DT_REL, elf::DT_RELSZ},
       {elf::DT_RELR, elf::DT_RELRSZ},
       {elf::DT_JMPREL, elf::DT_PLTRELSZ},
       {elf::DT_ANDROID_REL, elf::DT_ANDROID_RELSZ},
       {elf::DT_ANDROID_RELA, elf::DT_ANDROID_RELASZ},
       {elf::DT_ANDROID_RELR, elf::DT_ANDROID_RELRSZ},
       {elf::DT_AARCH64_AUTH_RELR, elf::DT_AARCH64_AUTH_RELRSZ},
       {elf::DT_CREL, elf::DT_NULL}});
  std::map<std::int64_t, std::uint64_t> values;
  for (const auto& entry :
       dynamic.take_until([](const auto& one) { return one.getTag() == elf::DT_NULL; })) {
    values[entry.getTag()] = entry.getVal();
  }
  std::vector<Range> tables;
  for (const auto& [address, size] : tags) {
    if (values.contains(address)) {
      const Address start = values[address];
      tables.push_back({start, start + (size == elf::DT_NULL ? 1 : values[size])});
    }
  }
  return tables;
}

} // namespace flagcost::binary
