#include "shim/setup.hpp"

#include <random>

namespace flagcost::shim {
namespace {

constexpr std::size_t gap_objects = 61;
constexpr std::uint64_t padding_unit = 16;
// The first object can put code anywhere in a page. The others stay small, since hundreds of large
// gaps would cost the program page faults of their own.
constexpr std::uint64_t largest_lead = 4096;
constexpr std::uint64_t largest_gap = 1024;

// The first note keeps the stack non-executable. The second claims both CET features, which is
// neutral because the linker keeps only the features that every input has.
constexpr std::string_view neutral_notes = R"(
.section .note.GNU-stack, "", @progbits
.section .note.gnu.property, "a", @note
.balign 8
.long 4, 16, 5 # the sizes of the owner's name and of the property; NT_GNU_PROPERTY_TYPE_0
.asciz "GNU"
.long 0xc0000002, 4, 3, 0 # GNU_PROPERTY_X86_FEATURE_1_AND, its size, IBT | SHSTK, padding
)";

// The flags are SHF_ALLOC, SHF_EXECINSTR and SHF_GNU_RETAIN, which exempts it from --gc-sections.
// `unique` keeps the section apart from the assembler's own .text, which has other flags.
constexpr std::string_view int3_section = R"(
.section {}, "0x200006", @progbits, unique, 1
.balign {}
.fill {}, 1, 0xcc
)";

std::string assemble_padding(const fs::path& object, const Strings& sections, std::uint64_t largest,
                             std::mt19937_64& random) {
  std::string assembly(neutral_notes);
  for (const auto& name : sections) {
    const std::uint64_t size = padding_unit * (1 + random() % (largest / padding_unit));
    assembly += fmt::format(int3_section, name, padding_unit, size);
  }
  const fs::path source = fs::path(object).replace_extension(".s");
  write_file(source, assembly);
  if (const Captured result = capture({.arguments = {"as", source, "-o", object}}); !result.ok()) {
    fail("cannot assemble the layout padding: as {}\n{}", describe(result.outcome), result.err);
  }
  return object;
}

} // namespace

Strings write_padding(const fs::path& folder, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  // GNU ld gathers each of these from all inputs, in this order.
  const Strings lead{".text.unlikely", ".text.exit", ".text.startup", ".text.hot", ".text"};
  Strings objects{assemble_padding(folder / "padding-00.o", lead, largest_lead, random)};
  while (objects.size() <= gap_objects) {
    const fs::path object = folder / fmt::format("padding-{:02}.o", objects.size());
    objects.push_back(assemble_padding(object, {".text"}, largest_gap, random));
  }
  return objects;
}

} // namespace flagcost::shim
