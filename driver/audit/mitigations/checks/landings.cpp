#include "audit/mitigations/checks/landings.hpp"

#include <cstring>

namespace flagcost::audit {
namespace {

constexpr std::string_view unread_target =
    "the targets of an indirect branch could not be worked out and may lack their pads";

Address case_in(std::string_view bytes, const binary::JumpTable& table, std::size_t number) {
  Address entry = 0;
  std::memcpy(&entry, &bytes[number * table.entry_size], table.entry_size);
  const Address sign = table.is_signed ? Address{1} << (8 * table.entry_size - 1) : 0;
  return table.base + (((entry ^ sign) - sign) << table.shift);
}

// Adds the cases of a switch. A table of unknown length is read for as long as its entries lead to
// pads. If the next word leads to a place in the function without a pad, check_ends_of_tables
// decides whether it is an entry.
void add_cases(const Body& body, const binary::JumpTable& table, const PadRules& rules,
               std::vector<Landing>& landings, SiteCounter& sites) {
  constexpr std::size_t most_entries = 1 << 16;
  const Binary& binary = *body.binary;
  const binary::Range own{body.function->address, body.function->end()};
  const std::string_view bytes = binary.data_at(table.address);
  const std::size_t room = std::min(bytes.size() / table.entry_size, most_entries);
  if (std::max(table.entries, 1U) > room) {
    sites.add_blind_spot({body.function, table.jump}, unread_target);
    return;
  }
  for (std::size_t number = 0; number < (table.entries > 0 ? table.entries : room); ++number) {
    const Landing landing{case_in(bytes, table, number), table.jump};
    // clang lets a case that cannot occur lead to the end of the function.
    if (landing.address == own.end) {
      continue;
    }
    const bool is_certain = number == 0 || table.entries > 0;
    if (is_certain && !binary.function_at(landing.address)) {
      sites.add_blind_spot({body.function, table.jump}, unread_target);
    } else if (is_certain || (own.holds(landing.address) && rules.has_pad(binary, landing))) {
      landings.push_back(landing);
    } else {
      if (own.holds(landing.address)) {
        sites.table_ends.push_back({{body.function, table.jump},
                                    {table.address, table.address + number * table.entry_size}});
      }
      return;
    }
  }
}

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
  std::ranges::stable_sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());
  return targets;
}

std::vector<Landing> taken_labels(const Body& body) {
  std::vector<Landing> labels;
  for (const Address address : body.taken_addresses) {
    if (address > body.function->address && address < body.function->end()) {
      labels.push_back({address});
    }
  }
  return labels;
}

std::vector<Landing> stored_labels(const Body& body) {
  const std::vector<Address>& all = body.binary->labels;
  return transformed(std::span(std::ranges::lower_bound(all, body.function->address),
                               std::ranges::lower_bound(all, body.function->end())),
                     [](Address address) { return Landing{address}; });
}

void count_landings(const Body& body, std::vector<Landing> landings, const PadRules& rules,
                    SiteCounter& sites) {
  const binary::Destinations& found = body.destinations;
  if (found.unread_branch) {
    sites.add_blind_spot({body.function, *found.unread_branch}, unread_target);
  }
  append(landings, found.landings);
  for (const binary::JumpTable& table : found.tables) {
    add_cases(body, table, rules, landings, sites);
  }
  std::map<Address, bool> places; // with whether the pad there accepts all its branches
  for (const Landing& landing : landings) {
    places.try_emplace(landing.address, true).first->second &= rules.has_pad(*body.binary, landing);
  }
  for (const auto& [address, has_pad] : places) {
    if (has_pad) {
      sites.protect(body.function);
    } else {
      const Function* function = body.binary->function_at(address);
      sites.miss({function ? function : body.function, address}, rules.reason);
    }
  }
}

void doubt_bare_labels(const Body& body, const std::vector<Landing>& labels, const PadRules& rules,
                       SiteCounter& sites) {
  for (const Landing& label : labels) {
    if (!rules.has_pad(*body.binary, label)) {
      sites.add_blind_spot(
          {body.function, label.address},
          "the address of a place without a pad is used, so a branch may lead there");
    }
  }
}

// A table ends where the next thing that code refers to starts, at most after some zeros.
void check_ends_of_tables(const FileScan& file, SiteCounter& sites) {
  if (sites.table_ends.empty() || sites.blind_spot || sites.in_scope().unprotected_sites > 0) {
    return;
  }
  std::vector<Address> used;
  for (const Function& function : file.binary.functions) {
    for (const binary::AddressUse& use : file.reader->addresses_used_by(function)) {
      if (use.kind != binary::AddressUse::Kind::branch) {
        used.push_back(use.address);
      }
    }
  }
  std::ranges::sort(used);
  for (const auto& [jump, entries] : sites.table_ends) {
    const auto next = std::ranges::upper_bound(used, entries.start);
    const Address end = next == used.end() ? UINT64_MAX : std::max(*next, entries.end);
    const std::string_view unread = file.binary.data_at(entries.end).substr(0, end - entries.end);
    if (unread.find_first_not_of('\0') != std::string_view::npos) {
      sites.add_blind_spot(jump, unread_target);
    }
  }
}

} // namespace flagcost::audit
