#include "audit/mitigations/scan.hpp"

namespace flagcost::audit {

Counts& Counts::operator+=(const Counts& other) {
  protected_sites += other.protected_sites;
  unprotected_sites += other.unprotected_sites;
  undecided_sites += other.undecided_sites;
  proofs += other.proofs;
  hints += other.hints;
  settled_by_records += other.settled_by_records;
  return *this;
}

void SiteCounter::protect(const Function* function, Proof proof, std::uint64_t sites) {
  Counts& own = counts_for(function);
  own.protected_sites += sites;
  own.proofs += proof == Proof::deliberate ? sites : 0;
  if (sites > 0 && judges(function)) {
    note_site(false);
  }
}

void SiteCounter::property(bool holds, std::string_view reason, std::string_view member) {
  if (holds) {
    protect(nullptr);
  } else {
    miss({.label = member}, reason);
  }
}

void SiteCounter::add_blind_spot(const Position& position, std::string_view reason) {
  if (!judges(position.function)) {
    return;
  }
  blind_languages.insert(position.function ? position.function->language : Language::unknown);
  if (!blind_spot) {
    blind_spot = {position, std::string(reason)};
  }
}

void SiteCounter::cannot_verify(std::string_view reason) {
  unverifiable = true;
  note = reason;
}

void SiteCounter::start_tally(const Function* function) {
  if (tallied && judges(tallied)) {
    const Counts& now = counts_of_its_kind(tallied);
    const Tally tally{
        tallied, static_cast<std::uint32_t>(now.proofs - before_tally.proofs),
        static_cast<std::uint32_t>(now.unprotected_sites - before_tally.unprotected_sites)};
    if (tally.proofs + tally.unprotected_sites > 0) {
      tallies.push_back(tally);
    }
  }
  tallied = function;
  before_tally = counts_of_its_kind(function);
}

Counts SiteCounter::of(Owner owner) const {
  Counts sum;
  for (std::size_t language = 0; language < exists.size(); ++language) {
    sum += exists[language] ? counts[static_cast<std::size_t>(owner)][language] : Counts();
  }
  return sum;
}

Counts SiteCounter::in_scope(Language language) const {
  Counts sum;
  for (std::size_t owner = 0; owner < counts.size(); ++owner) {
    if (covers(scope, static_cast<Owner>(owner)) && exists[static_cast<std::size_t>(language)]) {
      sum += counts[owner][static_cast<std::size_t>(language)];
    }
  }
  return sum;
}

Counts SiteCounter::in_scope() const {
  Counts sum;
  for (std::size_t language = 0; language < counts.front().size(); ++language) {
    sum += in_scope(static_cast<Language>(language));
  }
  return sum;
}

void SiteCounter::append(const SiteCounter& later) {
  for (std::size_t owner = 0; owner < counts.size(); ++owner) {
    for (std::size_t language = 0; language < counts[owner].size(); ++language) {
      counts[owner][language] += later.counts[owner][language];
    }
  }
  const std::size_t kept = std::min(later.misses.size(), max_misses - misses.size());
  std::ranges::copy(std::span(later.misses).first(kept), std::back_inserter(misses));
  blind_spot = blind_spot ? blind_spot : later.blind_spot;
  blind_languages.insert(later.blind_languages.begin(), later.blind_languages.end());
  if (later.first_is_missed) {
    gaps += later.gaps - (last_is_missed && *later.first_is_missed ? 1 : 0);
    first_is_missed = first_is_missed.value_or(*later.first_is_missed);
    last_is_missed = later.last_is_missed;
  }
  std::ranges::copy(later.deferred, std::back_inserter(deferred));
  std::ranges::copy(later.doubtful, std::back_inserter(doubtful));
  std::ranges::copy(later.table_ends, std::back_inserter(table_ends));
  std::ranges::copy(later.tallies, std::back_inserter(tallies));
}

} // namespace flagcost::audit
