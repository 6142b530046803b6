#include "audit/mitigations/checks/aarch64/common.hpp"

namespace flagcost::audit::aarch64::sls {

// A call through a register becomes a call of a stub, `mov x16, xN; br x16`. gcc puts one barrier
// after a whole row of these.
bool barrier_follows(const Binary& binary, Address address) {
  const bool is_stub = word_at(binary, address) == jumps_through_x16;
  address += word_size;
  for (int stubs = 0; is_stub && stubs < 32 && register_of_stub(binary, address); ++stubs) {
    address += 2 * word_size;
  }
  return word_at(binary, address) == sb ||
         (word_at(binary, address) == dsb_sy && word_at(binary, address + word_size) == isb);
}

void scan(const Body& body, SiteCounter& sites) {
  for (const Instruction& one : body.code) {
    if (one.op < Op::indirect_call || one.op > Op::ret) {
      continue;
    }
    if (one.op == Op::indirect_call) {
      sites.miss({body.function, one.address},
                 "calls through a register; compile with -mharden-sls=all");
    } else if (barrier_follows(*body.binary, one.address)) {
      sites.protect(body.function);
    } else {
      sites.miss({body.function, one.address}, "no barrier follows; compile with -mharden-sls=all");
    }
  }
}

extern const Mitigation mitigation{
    .name = "sls",
    .description = "A barrier stops straight-line speculation past returns and jumps",
    .sites = "Returns, indirect jumps and calls",
    .protected_by = "`dsb sy; isb` or `sb` next. A call must go through a stub that has these.",
    .only_on = &architecture,
    .scan = with_instructions<scan>};

} // namespace flagcost::audit::aarch64::sls
