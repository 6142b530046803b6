#include "audit/binary/owners/owners.hpp"

namespace flagcost::binary {
namespace {

struct MuslStart {
  std::vector<Function*> startup; // from _start to the function that calls libc
  Function* main = nullptr;
  Function* libc_start = nullptr;
};

// The other functions that this one branches to or takes the address of, also from the GOT or a
// variable. Without records, a function that follows one which never returns counts as its end.
std::vector<Function*> functions_used_by(const Function& user, Binary& binary, CodeReader& reader) {
  std::vector<Function*> used;
  for (const AddressUse& use : reader.addresses_used_by(user)) {
    const Pointer* slot = binary.data_section_at(use.address)
                              ? find_by(binary.pointers, use.address, &Pointer::place)
                              : nullptr;
    const Address address = slot ? slot->target : use.address;
    if (Function* function = binary.function_at(address);
        function && function != &user &&
        (function->address == address || function->size_is_inferred)) {
      used.push_back(function);
    }
  }
  return used;
}

// musl's start-up code passes main, _init and _fini to libc. In a PIE it first relocates the
// program, and then goes on in a further function.
std::optional<MuslStart> find_musl_start(Binary& binary, CodeReader& reader) {
  constexpr std::size_t most_steps = 3;
  MuslStart start;
  for (Function* step = binary.function_at(binary.entry);
       step && start.startup.size() < most_steps;) {
    start.startup.push_back(step);
    std::vector<Function*> used = functions_used_by(*step, binary, reader);
    const std::size_t hooks = std::erase_if(used, [&](const Function* function) {
      const std::string_view section = binary.section_at(function->address)->name;
      return section == ".init" || section == ".fini";
    });
    if (hooks == 2 && used.size() == 2) {
      const auto uses = reader.addresses_used_by(*step);
      const bool calls_first = std::ranges::any_of(uses, [&](const AddressUse& use) {
        return use.kind == AddressUse::Kind::branch && binary.function_at(use.address) == used[0];
      });
      start.main = used[calls_first ? 1 : 0];
      start.libc_start = used[calls_first ? 0 : 1];
      return start;
    }
    step = used.empty() ? nullptr : used.back();
  }
  return std::nullopt;
}

} // namespace

// The start-up code is the first to need something from libc, so that member leads all others. Code
// that follows it is libc's as far as it lacks unwind records, as musl does. The linker moves a few
// functions such as exit to the front.
void mark_static_musl(Binary& binary, CodeReader& reader) {
  const auto start = find_musl_start(binary, reader);
  if (!start) {
    return;
  }
  binary.uses_musl = true;
  start->main->is_main = true;
  for (Function* function : start->startup) {
    function->owner = Owner::startup;
  }
  if (start->main > start->libc_start || start->libc_start->has_unwind_record) {
    return; // the link order is not the one that was assumed
  }
  // The functions of that member come first, and are known by its references to them.
  constexpr std::ptrdiff_t most_in_member = 8;
  std::vector<Function*> pending;
  for (Function& function : std::span(start->libc_start, std::to_address(binary.functions.end()))) {
    pending.push_back(&function);
  }
  while (!pending.empty()) {
    Function& function = *pending.back();
    pending.pop_back();
    if (function.has_unwind_record || function.is_main || function.owner != Owner::program) {
      continue;
    }
    function.owner = Owner::runtime;
    for (Function* used : functions_used_by(function, binary, reader)) {
      const bool is_in_member = used < start->libc_start &&
                                start->libc_start - used <= most_in_member &&
                                std::abs(&function - start->libc_start) <= most_in_member;
      if (is_in_member || used->address < binary.entry) {
        pending.push_back(used);
      }
    }
  }
}

} // namespace flagcost::binary
