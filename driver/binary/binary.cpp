#include "binary/binary.hpp"

#include <algorithm>

namespace flagcost::binary {
namespace {

// Finds the element that holds the address, among sorted and disjoint ones.
template <typename List>
auto* element_at(List& list, Address address) {
  const auto after = std::ranges::upper_bound(list, address, {}, &List::value_type::address);
  return after != list.begin() && address < std::prev(after)->end() ? &*std::prev(after) : nullptr;
}

} // namespace

const CodeSection* Binary::section_at(Address address) const {
  return element_at(sections, address);
}

const Function* Binary::function_at(Address address) const {
  return element_at(functions, address);
}

Function* Binary::function_at(Address address) {
  return element_at(functions, address);
}

std::span<const Symbol> Binary::symbols_at(Address address) const {
  return std::ranges::equal_range(symbols, address, {}, &Symbol::address);
}

std::string_view Binary::import_at(Address address) const {
  if (imports.empty() || address < imports.begin()->first || address > imports.rbegin()->first) {
    return {};
  }
  const auto found = imports.find(address);
  return found == imports.end() ? std::string_view() : found->second;
}

std::string_view Binary::code_at(Address address) const {
  const CodeSection* section = section_at(address);
  return section ? section->bytes.substr(address - section->address) : std::string_view();
}

} // namespace flagcost::binary
