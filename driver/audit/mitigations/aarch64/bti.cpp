#include "audit/mitigations/aarch64/common.hpp"
#include "audit/mitigations/indirect_targets.hpp"

namespace flagcost::audit::aarch64::bti {

void count_jump_target(const Binary& binary, const Place& place, SiteCounter& sites) {
  const Word pad = word_at(binary, place.address);
  if (pad == bti_j || pad == bti_jc) {
    sites.protect(place.function);
  } else {
    sites.miss(place, "an indirect jump can lead here, but there is no `bti j`; compile with "
                      "-mbranch-protection=standard");
  }
}

// Signing the return address serves as a pad too, so without the mark it shows only pac-ret.
void count_call_target(const Binary& binary, const Function& function, SiteCounter& sites) {
  const Word pad = word_at(binary, function.address);
  if (pad == bti_c || pad == bti_jc) {
    sites.protect(&function);
  } else if (pad == paciasp || pad == pacibsp) {
    const binary::Image& image = binary.images[binary.section_at(function.address)->image];
    sites.protect(&function, deliberate_if(is_marked_for_bti(image)));
  } else {
    sites.miss({&function, function.address},
               "can be called indirectly but has no `bti c`; compile with "
               "-mbranch-protection=standard, and in assembly add the pad");
  }
}

void scan(const Body& body, SiteCounter& sites) {
  static const Strings returning_twice{"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"};
  defer_taken_addresses(body, sites);
  std::vector<Address> targets = body.cases;
  for (const binary::SymbolUse& use : body.references) {
    if (use.is_branch && use.name.ends_with("setjmp") && contains(returning_twice, use.name) &&
        body.code[body.index_of(use.address)].is_call()) {
      targets.push_back(use.address + word_size);
    }
  }
  std::ranges::sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());
  for (const Address target : targets) {
    count_jump_target(*body.binary, {body.function, target}, sites);
  }
}

void conclude(const FileScan& file, SiteCounter& sites) {
  const Binary& binary = file.binary;
  for (const Address target : indirect_targets(file, sites)) {
    const Function* function = binary.function_at(target);
    if (!function || function->owner == Owner::plt || binary.is_marked_as_data(target) ||
        target % word_size != 0) {
      continue;
    }
    // Only compiled code keeps no data amid its instructions, and only a relocation proves a
    // pointer.
    const Word pad = word_at(binary, target);
    if (target == function->address && !function->is_cold_part) {
      if (!function->size_is_inferred || !function->name.empty() || pad == bti_c) {
        count_call_target(binary, *function, sites);
      }
    } else if (pad == bti_j || (function->has_unwind_record && pad != bti_c && pad != paciasp &&
                                !(binary.fixed_addresses && binary.is_linked()))) {
      count_jump_target(binary, {function, target}, sites);
    }
  }
  // If no site lacks its pad, it does not matter which flag gave them.
  if (const Counts counts = sites.in_scope(); counts.unprotected_sites == 0) {
    sites.counts_for(nullptr).proofs += counts.protected_sites;
  }
  if (sites.in_scope().proofs > 0 && !std::ranges::all_of(binary.images, is_marked_for_bti) &&
      !binary.is_kernel) {
    sites.note = "the file is not marked for BTI, so the loader leaves it off; see bti-note";
  }
}

extern const Mitigation mitigation{
    .name = "bti",
    .description = "Landing pads for branch target identification",
    .sites = "Functions that are exported or whose address is taken, cases of a switch, labels "
             "whose address is taken, and the returns of `setjmp`",
    .protected_by =
        "A pad that accepts the branch: `bti c`, `paciasp` or `pacibsp` for a call, and "
        "`bti j` for a jump",
    .not_proven = "The PLT; all but the first case of a switch whose index is not tested nearby",
    .only_on = &architecture,
    .scan = with_instructions<scan>,
    .conclude = conclude};

} // namespace flagcost::audit::aarch64::bti
