#pragma once

#include "audit/body.hpp"
#include "audit/tally.hpp"

namespace flagcost::audit {

struct Survey;

// How one mitigation is verified. Either step may be missing.
struct Check {
  std::string_view name;
  // Called for every function, from several threads.
  void (*scan)(const Body& body, Tally& tally) = nullptr;
  // Called once afterwards, in the order of all_checks().
  void (*conclude)(const Survey& survey, Tally& tally) = nullptr;
};

// In the order of mitigation_names().
std::span<const Check* const> all_checks();

// All checks applied to one file.
struct Survey {
  const Binary& binary;
  const Functions& functions;
  Decoder& decoder;
  std::vector<Tally> tallies; // one for each of all_checks()
  ByteAccount bytes;
  std::uint64_t undecoded_in_scope = 0;

  const Tally& tally_of(const Check& check) const;
};

namespace checks {
extern const Check lfence_after_load, lfence_before_branch, lfence_before_ret, retpoline,
    lfence_thunk, retpoline_plt, return_thunk, sls, ibt, cet_note, stack_protector, stack_clash,
    fortify, glibcxx_assertions, zero_init, zero_regs, frame_pointer, relro, bind_now, pie,
    nx_stack, slh, seses, lvi_cfi, lvi_hardening, cfi, safe_stack;
} // namespace checks

} // namespace flagcost::audit
