#include "build/padding.hpp"

#include "model/layout.hpp"
#include "shim/object_files.hpp"
#include "support/process.hpp"

#include <cstring>
#include <random>

namespace flagcost::build {
namespace {

constexpr std::uint64_t cache_line = 64;
constexpr std::uint64_t shift_step = cache_line / layouts_in_a_set;
// The lead can put code anywhere in a page. Other gaps stay small, since hundreds of large ones
// would cost the program page faults of their own.
constexpr std::uint64_t largest_lead = 4096;
constexpr std::uint64_t largest_gap = 1024;

// GNU ld puts .text.unlikely before all other code. Its flags are SHF_ALLOC, SHF_EXECINSTR and
// SHF_GNU_RETAIN, which exempts it from --gc-sections. The first note keeps the stack
// non-executable. The second claims both CET features, which is neutral because the linker keeps
// only the features that every input has.
constexpr std::string_view lead_assembly = R"(
.section .text.unlikely, "0x200006", @progbits
.balign 64
.fill 4224, 1, 0xcc
.section .note.GNU-stack, "", @progbits
.section .note.gnu.property, "a", @note
.balign 8
.long 4, 16, 5 # the sizes of the owner's name and of the property; NT_GNU_PROPERTY_TYPE_0
.asciz "GNU"
.long 0xc0000002, 4, 3, 0 # GNU_PROPERTY_X86_FEATURE_1_AND, its size, IBT | SHSTK, padding
)";

char* size_field_of(const shim::ElfSection& section, const MappedFile& file) {
  return file.bytes().data() + (section.header_at - file.content().data()) +
         offsetof(Elf64_Shdr, sh_size);
}

} // namespace

Padding::Padding(const fs::path& folder) : _folder(folder), _lead(folder / "lead.o") {
  write_file(folder / "lead.s", lead_assembly);
  if (const Captured result = capture({.arguments = {"as", folder / "lead.s", "-o", _lead}});
      !result.ok()) {
    fail("as {}: {}", describe(result.outcome), error_excerpt(result.err));
  }
  const MappedFile& file = _files.emplace_back(_lead, MappedFile::Mode::write);
  const auto sections = shim::sections_of(file.content());
  if (const auto* code = find_by(sections, ".text.unlikely", &shim::ElfSection::name)) {
    _sections.push_back({size_field_of(*code, file), cache_line, code->content.size() - cache_line,
                         largest_lead, true});
  }
}

fs::path Padding::add(const fs::path& input) {
  fs::path copy = _folder / input.filename();
  if (fs::copy_file(input, copy, fs::copy_options::skip_existing)) {
    fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
    const MappedFile& file = _files.emplace_back(copy, MappedFile::Mode::write);
    for (const std::string_view object : shim::objects_in(file.content())) {
      add_object(object, file);
    }
  }
  return copy;
}

void Padding::add_object(std::string_view object, const MappedFile& file) {
  // Other code, such as that of .init, may run on into the next section.
  const auto code = filtered(shim::sections_of(object), [](const shim::ElfSection& section) {
    return section.name.starts_with(".text") && !section.content.empty();
  });
  if (code.empty()) {
    return;
  }
  // The linker keeps only one copy of a section that is in a group, as inline functions are.
  const shim::ElfSection longest = std::ranges::max(code, {}, [](const shim::ElfSection& section) {
    return std::pair((section.header.sh_flags & SHF_GROUP) == 0, section.content.size());
  });
  // Where a section starts a cache line, the shift of those after it must be made anew.
  for (const shim::ElfSection& section : code) {
    const std::uint64_t size = section.content.size();
    const bool starts_cache_line = section.header.sh_addralign >= cache_line;
    if (section.header_at == longest.header_at || starts_cache_line) {
      _sections.push_back({size_field_of(section, file), size,
                           static_cast<std::uint64_t>(object.end() - section.content.end()),
                           std::min(2 * cache_line + size / 8, largest_gap), starts_cache_line});
    }
  }
}

void Padding::arrange(unsigned layout) {
  std::mt19937_64 for_set((layout - 1) / layouts_in_a_set);
  std::mt19937_64 for_layout(most_layouts + layout);
  std::array<std::uint64_t, layouts_in_a_set> shifts{0, shift_step, 2 * shift_step, 3 * shift_step};
  std::uint64_t shift = 0; // of the section at hand
  for (const Section& section : _sections) {
    std::ranges::shuffle(shifts, for_set);
    const std::uint64_t next_shift = shifts.at((layout - 1) % layouts_in_a_set);
    const std::uint64_t odd_bytes =
        (next_shift - (section.starts_cache_line ? 0 : shift)) % cache_line;
    const std::uint64_t lines = std::min((for_layout() >> 32U) * section.largest_gap >> 32U,
                                         section.room - std::min(section.room, odd_bytes)) /
                                cache_line;
    const std::uint64_t size =
        section.size + std::min(lines * cache_line + odd_bytes, section.room);
    std::memcpy(section.size_field, &size, sizeof size);
    shift = next_shift;
  }
}

} // namespace flagcost::build
