#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::sls {

void count_straight_line(const Body& body, const Transfer& transfer, SiteCounter& sites) {
  // The kernel may turn a jump to a retpoline into a plain indirect jump.
  const bool is_kernel = body.binary->is_kernel;
  const bool may_become_jump =
      is_kernel && transfer.route == Route::retpoline && body.code[transfer.index].op == Op::jump;
  if ((!transfer.is_instruction() && !may_become_jump) || body.code[transfer.index].is_call()) {
    return;
  }
  // lld pads with int3, so only one inside the function counts. Where the function's end is not
  // recorded, the two cannot be told apart.
  if (at(body.code, transfer.index + 1).op == Op::int3) {
    sites.protect(body.function,
                  deliberate_if((is_kernel || !body.function->size_is_inferred) && !body.is_thunk &&
                                body.function->owner != Owner::plt));
  } else {
    sites.miss(position_of(body, transfer.index),
               "no int3 follows; compile with -mharden-sls=all, which clang 14 ignores");
  }
}

void scan(const Body& body, SiteCounter& sites) {
  for (const Transfer& branch : body.branches) {
    count_straight_line(body, branch, sites);
  }
  for (const Transfer& exit : body.returns) {
    count_straight_line(body, exit, sites);
  }
}

extern const Mitigation mitigation{
    .name = "sls",
    .description = "A trap stops straight-line speculation past returns and jumps",
    .sites = "Returns, indirect jumps",
    .protected_by = "`int3` next, inside the function, so that lld's padding does not count",
    .only_on = &architecture,
    .scan = with_instructions<scan>};

} // namespace flagcost::audit::x86::sls
