#include "shim/padding.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <array>
#include <random>

namespace flagcost::shim {
namespace {

// Links with more inputs go through the objects again.
constexpr std::size_t gap_objects = 61;
constexpr std::uint64_t padding_unit = 16;
// The first object can put code anywhere in a page. The others stay small, since hundreds of large
// gaps would cost the program page faults of their own.
constexpr std::uint64_t largest_lead = 4096;
constexpr std::uint64_t largest_gap = 1024;
constexpr std::uint64_t retain_flag = 1U << 21U; // SHF_GNU_RETAIN: exempt from --gc-sections

template <typename Plain>
std::string bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// A relocatable x86-64 ELF file without symbols.
class ObjectWriter {
public:
  void add(std::string_view name, Elf64_Shdr header, std::string_view content) {
    header.sh_name = static_cast<Elf64_Word>(_names.size());
    _names.append(name).push_back('\0');
    place(header, content);
  }

  std::string finish() {
    const auto names_index = static_cast<Elf64_Half>(_sections.size() + 1);
    add(".symtab",
        {.sh_type = SHT_SYMTAB,
         .sh_link = names_index,
         .sh_info = 1,
         .sh_addralign = 8,
         .sh_entsize = sizeof(Elf64_Sym)},
        bytes_of(Elf64_Sym{}));
    place({.sh_name = 1, .sh_type = SHT_STRTAB, .sh_addralign = 1}, _names);
    const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                                        EV_CURRENT, ELFOSABI_GNU},
                            .e_type = ET_REL,
                            .e_machine = EM_X86_64,
                            .e_version = EV_CURRENT,
                            .e_shoff = sizeof(Elf64_Ehdr) + _body.size(),
                            .e_ehsize = sizeof(Elf64_Ehdr),
                            .e_shentsize = sizeof(Elf64_Shdr),
                            .e_shnum = static_cast<Elf64_Half>(_sections.size()),
                            .e_shstrndx = names_index};
    std::string file = bytes_of(header) + _body;
    for (const auto& section : _sections) {
      file += bytes_of(section);
    }
    return file;
  }

private:
  void place(Elf64_Shdr header, std::string_view content) {
    header.sh_offset = sizeof(Elf64_Ehdr) + _body.size();
    header.sh_size = content.size();
    _sections.push_back(header);
    _body.append(content).append((16 - content.size() % 16) % 16, '\0');
  }

  std::vector<Elf64_Shdr> _sections{Elf64_Shdr{}};
  std::string _names = std::string(1, '\0') + ".strtab" + '\0';
  std::string _body;
};

std::string padding_bytes(std::initializer_list<std::string_view> sections, std::uint64_t largest,
                          std::mt19937_64& random) {
  ObjectWriter object;
  for (const auto name : sections) {
    const std::uint64_t size = padding_unit * (1 + random() % (largest / padding_unit));
    object.add(name,
               {.sh_type = SHT_PROGBITS,
                .sh_flags = SHF_ALLOC | SHF_EXECINSTR | retain_flag,
                .sh_addralign = padding_unit},
               std::string(size, '\xcc'));
  }
  object.add(".note.GNU-stack", {.sh_type = SHT_PROGBITS, .sh_addralign = 1}, "");
  // The linker keeps the CET features that every input has, so claiming all of them is neutral.
  constexpr std::array<Elf64_Word, 8> note = {4,  // bytes of the owner's name
                                              16, // bytes of the property
                                              NT_GNU_PROPERTY_TYPE_0,
                                              0x00554e47, // "GNU"
                                              GNU_PROPERTY_X86_FEATURE_1_AND,
                                              4, // bytes of the value
                                              GNU_PROPERTY_X86_FEATURE_1_IBT |
                                                  GNU_PROPERTY_X86_FEATURE_1_SHSTK,
                                              0};
  object.add(".note.gnu.property", {.sh_type = SHT_NOTE, .sh_flags = SHF_ALLOC, .sh_addralign = 8},
             bytes_of(note));
  return object.finish();
}

} // namespace

void write_padding(const fs::path& folder, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  // GNU ld gathers each of these from all inputs, in this order.
  write_file(padding_object(folder, 0),
             padding_bytes({".text.unlikely", ".text.exit", ".text.startup", ".text.hot", ".text"},
                           largest_lead, random));
  for (std::size_t position = 1; position <= gap_objects; ++position) {
    write_file(padding_object(folder, position), padding_bytes({".text"}, largest_gap, random));
  }
}

fs::path padding_object(const fs::path& folder, std::size_t position) {
  const std::size_t index = position == 0 ? 0 : 1 + (position - 1) % gap_objects;
  return folder / "padding" / fmt::format("padding-{:02}.o", index);
}

} // namespace flagcost::shim
