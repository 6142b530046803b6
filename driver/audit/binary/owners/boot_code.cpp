#include "audit/binary/owners/owners.hpp"

namespace flagcost::binary {

void mark_boot_code(Binary& binary, CodeReader& reader) {
  // The kernel's code starts with that of the early boot, which ends at the first function that
  // calls __fentry__.
  constexpr std::size_t most_head_functions = 64;
  const auto head =
      std::span(binary.functions)
          .first(binary.is_linked() ? std::min(binary.functions.size(), most_head_functions) : 0);
  const auto traced = std::ranges::find_if(head, [&](const Function& function) {
    return find_by(reader.read(function).references, "__fentry__", &SymbolUse::name) != nullptr;
  });
  const Address head_end = traced == head.end() ? 0 : traced->address;
  for (Function& function : binary.functions) {
    const std::string_view section = binary.section_at(function.address)->name;
    if (section.starts_with(".altinstr_") || section == ".static_call.text" ||
        function.address < head_end || reader.is_runtime_helper(function) ||
        (binary.is_linked() && section == ".init.text")) {
      function.owner = Owner::startup;
    }
  }
}

} // namespace flagcost::binary
