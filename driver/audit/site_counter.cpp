#include "audit/scan.hpp"

namespace flagcost::audit {

Counts& Counts::operator+=(const Counts& other) {
  protected_sites += other.protected_sites;
  unprotected_sites += other.unprotected_sites;
  undecided_sites += other.undecided_sites;
  proofs += other.proofs;
  hints += other.hints;
  return *this;
}

void SiteCounter::protect(const Function* function, Proof proof, std::uint64_t sites) {
  Counts& counts = counts_for(function);
  counts.protected_sites += sites;
  counts.proofs += proof == Proof::deliberate ? sites : 0;
}

void SiteCounter::property(bool holds, std::string_view reason, std::string_view member) {
  if (holds) {
    protect(nullptr);
  } else {
    miss({.label = member}, reason);
  }
}

void SiteCounter::cannot_verify(std::string_view reason) {
  unverifiable = true;
  note = reason;
}

Counts SiteCounter::in_scope() const {
  Counts sum;
  for (std::size_t i = 0; i < by_owner.size(); ++i) {
    if (covers(scope, static_cast<Owner>(i))) {
      sum += by_owner[i];
    }
  }
  return sum;
}

void SiteCounter::append(const SiteCounter& later) {
  for (std::size_t i = 0; i < by_owner.size(); ++i) {
    by_owner[i] += later.by_owner[i];
  }
  const std::size_t kept = std::min(later.misses.size(), max_misses - misses.size());
  std::ranges::copy(std::span(later.misses).first(kept), std::back_inserter(misses));
  std::ranges::copy(later.deferred, std::back_inserter(deferred));
}

} // namespace flagcost::audit
