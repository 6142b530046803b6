#include "audit/binary/binary.hpp"

#include "audit/binary/architecture.hpp"

namespace flagcost::binary {
namespace {

// Finds the element that holds the address, among sorted and disjoint ones.
template <typename List>
auto* element_at(List&& list, Address address) {
  const auto after =
      std::ranges::upper_bound(list, address, {}, [](auto& one) { return one.address; });
  return after != list.begin() && address < std::prev(after)->end() ? &*std::prev(after) : nullptr;
}

auto* function_in(auto& binary, Address address) {
  std::span functions(binary.functions);
  if (const auto& firsts = binary.function_by_stretch; !firsts.empty()) {
    const Address stretch = (address - functions.front().address) >> binary.stretch_bits;
    functions = stretch >= firsts.size() - 1
                    ? functions.first(0)
                    : functions.subspan(firsts[stretch], firsts[stretch + 1] - firsts[stretch] + 1);
  }
  return element_at(functions, address);
}

} // namespace

const CodeSection* Binary::section_at(Address address) const {
  return element_at(sections, address);
}

const DataSection* Binary::data_section_at(Address address) const {
  return element_at(data, address);
}

const Function* Binary::function_at(Address address) const {
  return function_in(*this, address);
}

Function* Binary::function_at(Address address) {
  return function_in(*this, address);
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

std::string_view Binary::data_at(Address address) const {
  const DataSection* section = data_section_at(address);
  return section && !section->bytes.empty() ? section->bytes.substr(address - section->address)
                                            : std::string_view();
}

std::string_view Binary::text_at(Address address) const {
  constexpr std::size_t longest_text = 4096;
  const std::string_view bytes = data_at(address).substr(0, longest_text);
  return bytes.substr(0, bytes.find('\0'));
}

bool Binary::is_marked_as_data(Address address) const {
  const auto after = data_marks.upper_bound(address);
  return after != data_marks.begin() && std::prev(after)->second &&
         section_at(std::prev(after)->first) == section_at(address);
}

bool Binary::has_data_marks_in(Range range) const {
  return is_marked_as_data(range.start) ||
         std::any_of(data_marks.lower_bound(range.start), data_marks.lower_bound(range.end),
                     [](const auto& mark) { return mark.second; });
}

bool Body::has_canary() const {
  return reads_thread_canary || std::ranges::any_of(references, [](const SymbolUse& use) {
           return use.name.starts_with("__stack_chk_");
         });
}

const Flow& Body::flow(std::size_t reach) const {
  const Address start = stack.frame_address.value_or(function->address);
  const bool is_whole = reaches.at(reach) >= function->end() - start;
  std::optional<Flow>& known = is_whole ? followed.back() : followed.at(reach);
  if (!known) {
    known = reader->follow_values(is_whole ? function->end() : start + reaches.at(reach));
  }
  return *known;
}

} // namespace flagcost::binary
