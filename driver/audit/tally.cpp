#include "audit/tally.hpp"

#include <algorithm>

namespace flagcost::audit {

Counts& Counts::operator+=(const Counts& other) {
  protected_sites += other.protected_sites;
  unprotected_sites += other.unprotected_sites;
  undecided_sites += other.undecided_sites;
  proofs += other.proofs;
  hints += other.hints;
  return *this;
}

void Tally::protect(const Function* function, Proof proof, std::uint64_t sites) {
  Counts& counts = counts_for(function);
  counts.protected_sites += sites;
  counts.proofs += proof == Proof::deliberate ? sites : 0;
}

void Tally::append(const Tally& later) {
  for (std::size_t i = 0; i < _counts.size(); ++i) {
    _counts[i] += later._counts[i];
  }
  const auto misses =
      std::span(later._misses).first(std::min(later._misses.size(), _max_misses - _misses.size()));
  _misses.insert(_misses.end(), misses.begin(), misses.end());
  _deferred.insert(_deferred.end(), later._deferred.begin(), later._deferred.end());
}

Counts Tally::in_scope() const {
  Counts sum;
  for (std::size_t i = 0; i < _counts.size(); ++i) {
    if (covers(static_cast<Origin>(i))) {
      sum += _counts[i];
    }
  }
  return sum;
}

} // namespace flagcost::audit
