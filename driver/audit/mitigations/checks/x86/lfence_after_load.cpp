#include "audit/mitigations/checks/x86/common.hpp"

namespace flagcost::audit::x86::lfence_after_load {

// Whether the function has a load whose fence can be there only for the load. A fence between a
// load and an indirect branch may be there for the branch.
bool fences_for_loads(const Body& body) {
  for (std::size_t i = 0; i < body.code.size(); ++i) {
    if (body.code[i].load == Load::fenceable && !guards_return(body.code, i) &&
        !at(body.code, i + 2).is_indirect_branch()) {
      return true;
    }
  }
  return false;
}

// Matches mov %fs:0,%rax, as the linker writes it in place of a call to __tls_get_addr.
bool is_relaxed_tls_access(Code code, std::size_t index) {
  const auto loads_thread_pointer = [&](std::size_t i) {
    return reads_thread_word(at(code, i), 0) && code[i].destination == Reg::rax;
  };
  return loads_thread_pointer(index) ||
         (loads_thread_pointer(index - 1) && code[index].op == Op::add);
}

void scan(const Body& body, SiteCounter& sites) {
  // The assembler fences all loads of a function or none. Other fences are the programmer's.
  sites.protect(body.function,
                deliberate_if(body.fenced_loads == body.loads && fences_for_loads(body)),
                body.fenced_loads);
  sites.protect(body.function, Proof::incidental, body.return_guards);
  sites.counts_for(body.function).hints += body.unfenceable_loads;
  // Counting is faster than listing, and enough once no more misses are kept.
  if (!sites.keeps_misses()) {
    sites.counts_for(body.function).unprotected_sites +=
        body.loads - body.fenced_loads + body.repeated_loads;
    return;
  }
  for (std::size_t i = 0; i < body.code.size(); ++i) {
    if (body.code[i].load == Load::repeated) {
      sites.miss(position_of(body, i), "rep cmps or rep scas acts on each load before a fence can "
                                       "follow, and gas only warns; write a loop, or avoid -Os");
    }
    if (body.code[i].load != Load::fenceable || fence_follows(body.code, i) ||
        guards_return(body.code, i)) {
      continue;
    }
    if (body.fenced_loads > 0 && is_relaxed_tls_access(body.code, i)) {
      sites.miss(position_of(body, i), "thread-local access that the linker rewrote; compile an "
                                       "executable's code with -fPIE instead of -fPIC");
    } else {
      sites.miss(position_of(body, i),
                 "load without a fence; assemble with "
                 "-Wa,-mlfence-after-load=yes, under -flto also when linking");
    }
  }
}

void conclude(const FileScan& /*file*/, SiteCounter& sites) {
  const Counts counts = sites.in_scope();
  if (counts.proofs > 0 && counts.hints > 0) {
    sites.note = "not counted: " + counted(counts.hints, "load") +
                 " that gas never fences (leave, push, cmpxchg, bt, shld)";
  }
}

extern const Mitigation mitigation{
    .name = "lfence-after-load",
    .description = "A fence after every load, against load value injection",
    .sites = "Loads that gas would fence; `rep cmps` and `rep scas`, which no fence protects",
    .protected_by = "`lfence` next",
    .not_proven = "gas never fences `leave`, `push`, `cmpxchg`, "
                  "`bt` or `shld` on memory; a note counts these.",
    .only_on = &architecture,
    .scan = with_instructions<scan>,
    .conclude = conclude};

} // namespace flagcost::audit::x86::lfence_after_load
