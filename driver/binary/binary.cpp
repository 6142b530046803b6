#include "binary/binary.hpp"

#include "binary/body.hpp"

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

std::optional<Address> Body::exposing_call() const {
  // Compilers call these by themselves, on temporaries that are no variable of the source.
  constexpr auto generated =
      std::to_array<std::string_view>({"memcpy", "memmove", "memset", "sincos", "sincosf",
                                       "sincosl", "__divmodti4", "__udivmodti4"});
  if (function->is_cold_part || !has_returns) {
    return std::nullopt;
  }
  for (const Escape& escape : stack.escapes) {
    // gcc gives no canary for taking the address of a parameter.
    if (!escape.may_be_parameter &&
        std::ranges::find(generated, name_used_at(escape.call)) == generated.end()) {
      return escape.call;
    }
  }
  return std::nullopt;
}

} // namespace flagcost::binary
