#include "audit/mitigations/checks/exposed_frame.hpp"

#include <set>

namespace flagcost::audit::stack_protector {

std::optional<bool> has_strong_flag(const binary::Unit* unit) {
  return unit ? unit->has_strong_protector : std::nullopt;
}

// A function without a canary is a site only if -fstack-protector-strong would certainly give it
// one, or if it is likely to and its unit is on record as lacking the flag.
void scan(const Body& body, SiteCounter& sites) {
  if (body.function->is_cold_part) {
    return;
  }
  if (body.has_canary()) {
    sites.protect(body.function);
    return;
  }
  const ExposedFrame frame = find_exposed_frame(body);
  if (body.stack.has_slots && has_strong_flag(body.function->unit) == false) {
    sites.deferred.push_back(
        {body.function, frame.certain || frame.likely ? 0 : body.function->address});
  }
  if (frame.certain) {
    sites.miss({body.function, *frame.certain},
               "has an array or takes the address of a local variable, but has no canary; compile "
               "with -fstack-protector-strong as the last such flag");
  } else if (frame.likely) {
    const auto has_flag = has_strong_flag(body.function->unit);
    ++(has_flag ? sites.counts_for(body.function).settled_by_records
                : sites.counts_for(body.function).hints);
    if (has_flag == false) {
      sites.miss({body.function, *frame.likely},
                 "takes an address in its frame, and is on record as compiled without "
                 "-fstack-protector-strong");
    }
  }
}

// A variable may need a canary although the optimiser has left no trace of its address. So a unit
// that is on record as lacking the flag gets one site if it has none, but keeps something in a
// frame.
void count_units_without_site(SiteCounter& sites) {
  std::set<const binary::Unit*> counted_units;
  for (const Position& position : sites.deferred) {
    if (position.address == 0) {
      counted_units.insert(position.function->unit);
    }
  }
  for (const Position& position : sites.deferred) {
    if (counted_units.insert(position.function->unit).second) {
      ++sites.counts_for(position.function).settled_by_records;
      sites.miss(position, "has variables in its frame, and is on record as compiled without "
                           "-fstack-protector-strong");
    }
  }
}

void conclude(const FileScan& file, SiteCounter& sites) {
  count_units_without_site(sites);
  const auto lacks_flag = [](const binary::Unit* unit) { return has_strong_flag(unit) == false; };
  if (sites.in_scope().hints > 0 && sites.in_scope().unprotected_sites == 0 &&
      std::ranges::any_of(file.binary.unplaced_units, lacks_flag)) {
    ++sites.counts_for(nullptr).settled_by_records;
    sites.miss({.label = ".GCC.command.line"},
               "records a compilation without -fstack-protector-strong");
  }
  const Counts counts = sites.in_scope();
  // The strong form guards several times as many functions, and those lie all over the program.
  const std::uint64_t smaller_part = std::min(counts.protected_sites, counts.unprotected_sites);
  if (4 * counts.unprotected_sites >= counts.total() && 4 * sites.gaps > smaller_part &&
      sites.in_scope(Language::rust).total() == 0) {
    sites.cause = "functions with and without a canary are mixed, as with plain -fstack-protector, "
                  "which guards only arrays of characters";
  }
  if (counts.hints > 0 && counts.proofs > 0) {
    sites.note = "not counted: " + counted(counts.hints, "function") +
                 " whose code does not show whether a canary is due";
  }
}

extern const Mitigation mitigation{
    .name = "stack-protector",
    .description = "A canary guards the return address",
    .sites = "Functions with a canary, and those that index their frame, grow it by a variable "
             "amount, or pass on or store a local variable's address",
    .protected_by = "A read of the guard, be it thread-local, global or the kernel's",
    .not_proven =
        "The level. The yardstick is `-fstack-protector-strong`, so plain `-fstack-protector` is "
        "often `partial`. See the [scores](#how-often-the-heuristic-checks-err).",
    .doubt_if_only_hints =
        "no function has a canary, and the code does not show whether any needs one",
    .scan = scan,
    .conclude = conclude};

} // namespace flagcost::audit::stack_protector
