#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

namespace flagcost::audit {
namespace {

void tally_straight_line(const Body& body, const Transfer& transfer, Tally& tally) {
  if (!transfer.is_instruction() || body.code[transfer.index].is_call()) {
    return;
  }
  // lld pads with int3, so only one inside the function counts. Where the function's end is not
  // recorded, the two cannot be told apart.
  if (at(body.code, transfer.index + 1).op == Op::int3) {
    tally.protect(body.function, deliberate_if(!body.function->inferred && !body.is_thunk &&
                                               body.function->origin != Origin::plt));
  } else {
    tally.miss(place_of(body, transfer.index),
               "no int3 follows; compile with -mharden-sls=all, which clang 14 ignores");
  }
}

void scan_straight_lines(const Body& body, Tally& tally) {
  for (const Transfer& branch : body.branches) {
    tally_straight_line(body, branch, tally);
  }
  for (const Transfer& exit : body.returns) {
    tally_straight_line(body, exit, tally);
  }
}

} // namespace

const Check checks::sls{"sls", scan_straight_lines};

} // namespace flagcost::audit
