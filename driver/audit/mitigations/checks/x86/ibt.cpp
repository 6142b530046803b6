#include "audit/mitigations/checks/landings.hpp"
#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::ibt {

bool has_pad(const Binary& binary, const Landing& landing) {
  return binary.code_at(landing.address).starts_with("\xf3\x0f\x1e\xfa");
}

constexpr PadRules rules{has_pad, "a jump without notrack can lead here, but there is no endbr64; "
                                  "compile with -fcf-protection, and in assembly add the pad"};

void scan(const Body& body, SiteCounter& sites) {
  const Binary& binary = *body.binary;
  defer_taken_addresses(body, sites);
  // With fixed addresses, the table of a switch points to its cases, in a cold part too. The kernel
  // points into its functions for many purposes.
  const bool may_be_cases =
      binary.fixed_addresses && (body.has_untracked_jump || body.function->is_cold_part);
  std::vector<Landing> labels;
  if (!may_be_cases && !binary.is_kernel) {
    labels = stored_labels(body);
  }
  if (!body.destinations.has_pointer_jump && binary.fixed_addresses && binary.is_linked()) {
    labels.clear(); // they may be mere numbers
  }
  if (!binary.is_kernel && (body.destinations.has_pointer_jump || !body.has_untracked_jump)) {
    append(labels, taken_labels(body));
  }
  if (!body.destinations.has_pointer_jump) {
    doubt_bare_labels(body, std::exchange(labels, {}), rules, sites);
  }
  count_landings(body, std::move(labels), rules, sites);
}

void conclude(const FileScan& file, SiteCounter& sites) {
  const Binary& binary = file.binary;
  const std::vector<Address> targets = indirect_targets(file, sites);
  for (const Function& function : binary.functions) {
    if (function.is_cold_part || function.may_be_data ||
        !std::ranges::binary_search(targets, function.address)) {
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
  check_ends_of_tables(file, sites);
}

extern const Mitigation mitigation{
    .name = "ibt",
    .description = "Landing pads for indirect branch tracking",
    .sites = "Functions that are exported or whose address is taken, and the cases and labels that "
             "a jump without `notrack` leads to",
    .protected_by = "`endbr64` first",
    .not_proven = "That the system enforces it; with fixed addresses, the labels of a function "
                  "that also has a `notrack` jump",
    .only_on = &architecture,
    .scan = with_instructions<scan>,
    .conclude = conclude};

} // namespace flagcost::audit::x86::ibt
