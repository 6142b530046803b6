#include "build/builder/padding.hpp"

#include "base/model/layout.hpp"
#include "base/support/process.hpp"
#include "build/shim/object_files.hpp"

#include <ar.h>

#include <cstring>
#include <map>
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
.fill 64, 1, 0xcc
.section .note.GNU-stack, "", @progbits
.section .note.gnu.property, "a", @note
.balign 8
.long 4, 16, 5 # the sizes of the owner's name and of the property; NT_GNU_PROPERTY_TYPE_0
.asciz "GNU"
.long 0xc0000002, 4, 3, 0 # GNU_PROPERTY_X86_FEATURE_1_AND, its size, IBT | SHSTK, padding
)";

// An archive's index has a count and then that many offsets of members, all big-endian.
void update_index(std::span<char> index, std::size_t width,
                  const std::map<std::uint64_t, std::uint64_t>& new_offsets) {
  const auto number_at = [&](std::size_t place) {
    std::uint64_t number = 0;
    for (const char byte : index.subspan(place * width, width)) {
      number = number << 8U | static_cast<unsigned char>(byte);
    }
    return number;
  };
  for (std::size_t place = 1; place < index.size() / width && place <= number_at(0); ++place) {
    const auto found = new_offsets.find(number_at(place));
    const std::uint64_t offset = found == new_offsets.end() ? 0 : found->second;
    for (std::size_t byte = 0; byte < width; ++byte) {
      index[place * width + byte] = static_cast<char>(offset >> (8 * (width - 1 - byte)));
    }
  }
}

} // namespace

Padding::Padding(const fs::path& folder) : _folder(folder / "inputs") {
  write_file(folder / "lead.s", lead_assembly);
  if (const Captured result =
          capture({.arguments = {"as", folder / "lead.s", "-o", folder / "lead.o"}});
      !result.ok()) {
    fail("as {}: {}", describe(result.outcome), error_excerpt(result.err));
  }
  _lead = add(folder / "lead.o");
}

fs::path Padding::add(const fs::path& input) {
  fs::path copy = _folder / input.filename();
  if (!fs::exists(copy)) {
    const MappedFile original(input);
    const std::string_view content = original.content();
    write_file(copy,
               content.starts_with(ARMAG) ? archive_with_room(content) : with_room(content, 0));
    _files.emplace_back(copy, MappedFile::Mode::write);
  }
  return copy;
}

std::string Padding::archive_with_room(std::string_view archive) {
  const std::vector<std::string_view> members = shim::objects_in(archive);
  const auto header_of = [&](std::string_view member) {
    return static_cast<std::size_t>(member.data() - archive.data()) - sizeof(ar_hdr);
  };
  // The index and the table of long names come first.
  std::string copy(
      archive.substr(0, members.empty() ? archive.size() : header_of(members.front())));
  const std::size_t tables_end = copy.size();
  std::map<std::uint64_t, std::uint64_t> new_offsets;
  for (const std::string_view member : members) {
    new_offsets[header_of(member)] = copy.size();
    const std::string object = with_room(member, copy.size() + sizeof(ar_hdr));
    copy += fmt::format("{}{:<10}{}", archive.substr(header_of(member), offsetof(ar_hdr, ar_size)),
                        object.size(), ARFMAG);
    copy += object + std::string(object.size() % 2, '\n');
  }
  const std::string_view first_name = archive.substr(SARMAG, 8);
  if (tables_end > SARMAG + sizeof(ar_hdr) &&
      (first_name.starts_with("/ ") || first_name.starts_with("/SYM64/"))) {
    update_index(std::span(copy).first(tables_end).subspan(SARMAG + sizeof(ar_hdr)),
                 first_name.starts_with("/ ") ? 4 : 8, new_offsets);
  }
  return copy;
}

// A section that is to grow moves to the end of its object.
std::string Padding::with_room(std::string_view object, std::size_t offset) {
  std::string copy(object);
  // Other code, such as that of .init, may run on into the next section.
  const auto code = filtered(shim::sections_of(object), [](const shim::ElfSection& section) {
    return section.name.starts_with(".text") && !section.content.empty();
  });
  // The linker keeps only one copy of a section that is in a group, as inline functions are.
  const auto longest = std::ranges::max_element(code, {}, [](const shim::ElfSection& section) {
    return std::pair((section.header.sh_flags & SHF_GROUP) == 0, section.content.size());
  });
  for (const shim::ElfSection& section : code) {
    // A section that is aligned to a cache line undoes the shift before it, so it needs a gap too.
    const bool starts_cache_line = section.header.sh_addralign >= cache_line;
    if (&section != &*longest && !starts_cache_line) {
      continue;
    }
    const std::uint64_t size = section.content.size();
    const std::uint64_t gap =
        _sections.empty() ? largest_lead : std::min(2 * cache_line + size / 8, largest_gap);
    const auto header = static_cast<std::size_t>(section.header_at - object.data());
    _sections.push_back({_files.size(), offset + header + offsetof(Elf64_Shdr, sh_size), size, gap,
                         starts_cache_line});
    const std::uint64_t start = (copy.size() / cache_line + 1) * cache_line;
    copy.resize(start);
    copy.append(section.content).append(gap + cache_line, '\xcc');
    std::memcpy(&copy[header + offsetof(Elf64_Shdr, sh_offset)], &start, sizeof start);
  }
  return copy;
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
    const std::uint64_t lines = ((for_layout() >> 32U) * section.largest_gap >> 32U) / cache_line;
    const std::uint64_t size = section.size + lines * cache_line + odd_bytes;
    std::memcpy(&_files[section.file].bytes()[section.size_field], &size, sizeof size);
    shift = next_shift;
  }
}

} // namespace flagcost::build
