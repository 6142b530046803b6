#include "audit/mitigations/x86/common.hpp"

namespace flagcost::audit::x86::ibt {

void scan(const binary::Body& body, SiteCounter& sites) {
  for (const Address address : body.taken_addresses) {
    sites.deferred.push_back({body.function, address});
  }
}

// A switch jumps with `notrack` and needs no landing pad, but its table may lead to the start of a
// cold part. Such an entry is known by its neighbours, which lead into the middle of a function.
bool is_in_jump_table(const FileScan& file, std::size_t index) {
  const auto& pointers = file.binary.pointers;
  return std::ranges::any_of(std::array{index - 1, index + 1}, [&](std::size_t other) {
    if (other >= pointers.size() ||
        pointers[other].place - pointers[index].place != 8 * (other - index)) {
      return false;
    }
    const Function* function = file.binary.function_at(pointers[other].target);
    return function && function->address != pointers[other].target && function->owner != Owner::plt;
  });
}

void conclude(const FileScan& file, SiteCounter& sites) {
  const Binary& binary = file.binary;
  std::vector<Address> targets = transformed(sites.deferred, &Place::address);
  targets.push_back(binary.entry);
  for (const binary::Symbol& symbol : binary.symbols) {
    if (symbol.exported) {
      targets.push_back(symbol.address);
    }
  }
  for (std::size_t i = 0; i < binary.pointers.size(); ++i) {
    if (!binary.fixed_addresses || !is_in_jump_table(file, i)) {
      targets.push_back(binary.pointers[i].target);
    }
  }
  std::ranges::sort(targets);
  for (const Function& function : binary.functions) {
    if (function.is_cold_part || !std::ranges::binary_search(targets, function.address)) {
      continue;
    }
    if (reader_of(file).instruction_at(function.address).op == Op::endbr) {
      sites.protect(&function);
    } else {
      sites.miss({&function, function.address},
                 "can be called indirectly but has no endbr64; compile with -fcf-protection, under "
                 "-flto also when linking");
    }
  }
}

extern const Mitigation mitigation{.name = "ibt",
                                   .description = "Landing pads for indirect branch tracking",
                                   .sites = "Functions that are exported or whose address is taken",
                                   .protected_by = "`endbr64` first",
                                   .not_proven =
                                       "Labels inside functions; that the system enforces it",
                                   .only_on = &architecture,
                                   .scan = scan,
                                   .conclude = conclude};

} // namespace flagcost::audit::x86::ibt
