#include "audit/mitigations/checks/indirect_targets.hpp"

namespace flagcost::audit {
namespace {

// On x86 a switch needs no landing pad, but its table may lead to the start of a cold part. Such an
// entry is known by its neighbours, which lead into the middle of a function.
bool is_in_jump_table(const Binary& binary, std::size_t index) {
  const auto& pointers = binary.pointers;
  return std::ranges::any_of(std::array{index - 1, index + 1}, [&](std::size_t other) {
    if (other >= pointers.size() ||
        pointers[other].place - pointers[index].place != 8 * (other - index)) {
      return false;
    }
    const Function* function = binary.function_at(pointers[other].target);
    return function && function->address != pointers[other].target && function->owner != Owner::plt;
  });
}

} // namespace

void defer_taken_addresses(const Body& body, SiteCounter& sites) {
  for (const Address address : body.taken_addresses) {
    sites.deferred.push_back({body.function, address});
  }
}

std::vector<Address> indirect_targets(const FileScan& file, const SiteCounter& sites) {
  const Binary& binary = file.binary;
  std::vector<Address> targets = transformed(sites.deferred, &Position::address);
  targets.push_back(binary.entry);
  // The kernel links its modules by direct branches.
  for (const binary::Symbol& symbol : binary.symbols) {
    if (symbol.exported && !binary.is_kernel) {
      targets.push_back(symbol.address);
    }
  }
  for (std::size_t i = 0; i < binary.pointers.size(); ++i) {
    if (!binary.fixed_addresses || !is_in_jump_table(binary, i)) {
      targets.push_back(binary.pointers[i].target);
    }
  }
  std::ranges::sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());
  return targets;
}

} // namespace flagcost::audit
