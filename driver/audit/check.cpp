#include "audit/check.hpp"

#include <algorithm>

namespace flagcost::audit {

std::span<const Check* const> all_checks() {
  using namespace checks;
  static constexpr std::array list{&lfence_after_load,
                                   &lfence_before_branch,
                                   &lfence_before_ret,
                                   &retpoline,
                                   &lfence_thunk,
                                   &retpoline_plt,
                                   &return_thunk,
                                   &sls,
                                   &ibt,
                                   &cet_note,
                                   &stack_protector,
                                   &stack_clash,
                                   &fortify,
                                   &glibcxx_assertions,
                                   &zero_init,
                                   &zero_regs,
                                   &frame_pointer,
                                   &relro,
                                   &bind_now,
                                   &pie,
                                   &nx_stack,
                                   &slh,
                                   &seses,
                                   &lvi_cfi,
                                   &lvi_hardening,
                                   &cfi,
                                   &safe_stack};
  return list;
}

const Tally& Survey::tally_of(const Check& check) const {
  const auto list = all_checks();
  return tallies.at(static_cast<std::size_t>(std::ranges::find(list, &check) - list.begin()));
}

} // namespace flagcost::audit
