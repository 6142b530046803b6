#include "audit/elf/binary.hpp"

#include <algorithm>

namespace flagcost::audit {

const CodeSection* Binary::section_at(Address address) const {
  const auto after = std::ranges::upper_bound(sections, address, {}, &CodeSection::address);
  return after != sections.begin() && address < std::prev(after)->end() ? &*std::prev(after)
                                                                        : nullptr;
}

std::string_view Binary::code_at(Address address) const {
  const CodeSection* section = section_at(address);
  return section ? section->bytes.substr(address - section->address) : std::string_view();
}

const Symbol* Binary::symbol_at(Address address) const {
  const auto found = std::ranges::lower_bound(symbols, address, {}, &Symbol::address);
  return found != symbols.end() && found->address == address ? &*found : nullptr;
}

std::string_view Binary::import_at(Address address) const {
  if (imports.empty() || address < imports.begin()->first || address > imports.rbegin()->first) {
    return {};
  }
  const auto found = imports.find(address);
  return found == imports.end() ? std::string_view() : found->second;
}

} // namespace flagcost::audit
