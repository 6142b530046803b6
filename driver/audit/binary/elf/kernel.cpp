#include "audit/binary/elf/image.hpp"

// The conventions of Linux and its modules.
namespace flagcost::binary {
namespace {

using llvm::support::endian::read32le;
using llvm::support::endian::read64le;

// The kernel's tables mostly hold an address as its distance from the entry's own field.
Address relative_address_in(const DataSection& table, std::size_t offset) {
  const auto distance = static_cast<std::int32_t>(read32le(&table.bytes[offset]));
  return table.address + offset + static_cast<Address>(std::int64_t{distance});
}

// Even a stripped kernel names what it exports. An entry leads to the symbol, its name and its
// namespace.
void read_exports(const DataSection& table, Binary& binary) {
  constexpr std::size_t entry_size = 12;
  for (std::size_t offset = 0; offset + entry_size <= table.bytes.size(); offset += entry_size) {
    const Address address = relative_address_in(table, offset);
    const std::string_view name = binary.text_at(relative_address_in(table, offset + 4));
    if (!name.empty() && binary.section_at(address)) {
      binary.symbols.push_back({.name = name, .address = address, .exported = true});
    }
  }
}

// The entries differ between versions, so every field that may be an address of code is taken.
void read_patches(const DataSection& table, Binary& binary) {
  for (std::size_t offset = 0; offset + sizeof(Address) <= table.bytes.size(); offset += 2) {
    const Address address = table.name == ".parainstructions" ? read64le(&table.bytes[offset])
                                                              : relative_address_in(table, offset);
    if (binary.section_at(address)) {
      binary.patched_at_boot.push_back(address);
    }
  }
}

} // namespace

void read_kernel_tables(Binary& binary) {
  const auto has = [&](std::string_view name) {
    return find_by(binary.data, name, &DataSection::name);
  };
  binary.is_kernel = has(".modinfo") || has("__ksymtab_strings");
  binary.unwinds_by_table = has(".orc_unwind");
  for (const DataSection& table : binary.data) {
    if (binary.is_kernel && binary.is_linked() &&
        (table.name == "__ksymtab" || table.name == "__ksymtab_gpl")) {
      read_exports(table, binary);
    } else if (table.name == ".parainstructions" || table.name == ".altinstructions") {
      read_patches(table, binary);
    }
  }
  std::ranges::sort(binary.patched_at_boot);
}

bool lists_places_in_code(std::string_view section) {
  static const Strings tables{"__patchable_function_entries",
                              "__mcount_loc",
                              ".parainstructions",
                              "_kprobe_blacklist",
                              "_error_injection_whitelist",
                              "xray_instr_map",
                              "xray_fn_idx",
                              "__jump_table",
                              "__bug_table",
                              "__ex_table"};
  return section.ends_with("_sites") || section.starts_with(".discard") ||
         contains(tables, section);
}

} // namespace flagcost::binary
