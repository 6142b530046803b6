#include "audit/mitigations/checks/aarch64/common.hpp"
#include "audit/mitigations/checks/landings.hpp"

namespace flagcost::audit::aarch64::bti {

// A jump through x16 or x17 may land on either kind of pad.
bool has_pad(const Binary& binary, const Landing& landing) {
  constexpr Word call = 0xd63f'0000; // blr, with the register left out
  const Word branch = word_at(binary, landing.branch);
  const bool is_call = (branch & 0xfeff'f000) == call;
  const Word pad = word_at(binary, landing.address);
  if (pad == bti_c || pad == paciasp || pad == pacibsp) {
    return is_call || bits(branch, 5, 5) == 16 || bits(branch, 5, 5) == 17;
  }
  return pad == bti_jc || (pad == bti_j && !is_call);
}

constexpr PadRules rules{has_pad,
                         "an indirect jump can lead here, but there is no `bti j`; compile "
                         "with -mbranch-protection=standard, and in assembly add the pad"};

// paciasp and pacibsp serve as pads too, but pac-ret alone also emits them. So they prove the flag
// only in a file that is marked for BTI.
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

// The labels that a jump may lead to. In assembly, a label may name data instead, so one without a
// pad counts only if the function is compiled code or jumps through a pointer. A label with a pad
// for calls is a second entry of its function, and is left out.
std::vector<Landing> labels_that_need_pads(const Body& body, SiteCounter& sites) {
  const Binary& binary = *body.binary;
  std::vector<Landing> labels = stored_labels(body);
  append(labels, taken_labels(body));
  std::erase_if(labels, [&](const Landing& label) {
    const Word pad = word_at(binary, label.address);
    return binary.is_marked_as_data(label.address) || label.address % word_size != 0 ||
           pad == bti_c || pad == paciasp || pad == pacibsp;
  });
  const bool are_proven = !binary.fixed_addresses || !binary.is_linked();
  if (!body.destinations.has_pointer_jump && !(are_proven && body.function->has_unwind_record)) {
    if (are_proven) {
      doubt_bare_labels(body, labels, rules, sites);
    }
    std::erase_if(labels, [&](const Landing& label) { return !has_pad(binary, label); });
  }
  return labels;
}

void scan(const Body& body, SiteCounter& sites) {
  static const Strings returning_twice{"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"};
  if (body.function->owner == Owner::plt) {
    return;
  }
  defer_taken_addresses(body, sites);
  std::vector<Landing> landings = labels_that_need_pads(body, sites);
  for (const binary::SymbolUse& use : body.references) {
    if (!use.name.ends_with("setjmp") || !contains(returning_twice, use.name)) {
      continue;
    }
    if (body.code[body.index_of(use.address)].is_call()) {
      landings.push_back({use.address + word_size});
    } else if (!use.is_branch && body.destinations.has_untraced_branch) {
      sites.add_blind_spot({body.function, use.address}, "a call of setjmp could not be found");
    }
  }
  count_landings(body, std::move(landings), rules, sites);
}

void conclude(const FileScan& file, SiteCounter& sites) {
  const Binary& binary = file.binary;
  for (const Address target : indirect_targets(file, sites)) {
    const Function* function = binary.function_at(target);
    if (!function || function->address != target || function->owner == Owner::plt ||
        binary.is_marked_as_data(target) || target % word_size != 0) {
      continue;
    }
    // A cold part may start with a label. Only a relocation proves a pointer to that.
    const Word pad = word_at(binary, target);
    if (!function->is_cold_part) {
      if (!function->size_is_inferred || !function->name.empty() || pad == bti_c) {
        count_call_target(binary, *function, sites);
      }
    } else if (has_pad(binary, {target})) {
      sites.protect(function);
    } else if (function->has_unwind_record && pad != bti_c && pad != paciasp &&
               !(binary.fixed_addresses && binary.is_linked())) {
      sites.miss({function, target}, rules.reason);
    }
  }
  check_ends_of_tables(file, sites);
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
    .not_proven = "The PLT",
    .only_on = &architecture,
    .scan = with_instructions<scan>,
    .conclude = conclude};

} // namespace flagcost::audit::aarch64::bti
