#pragma once

#include "audit/functions.hpp"

#include <array>

namespace flagcost::audit {

// Whether a protected site shows that a flag was at work, or could look that way without one.
enum class Proof : std::uint8_t { deliberate, incidental };

constexpr Proof deliberate_if(bool condition) {
  return condition ? Proof::deliberate : Proof::incidental;
}

struct Counts {
  std::uint64_t protected_sites = 0;
  std::uint64_t unprotected_sites = 0;
  std::uint64_t undecided_sites = 0; // this file cannot tell
  std::uint64_t proofs = 0;
  std::uint64_t hints = 0; // no sites, but code that might need the mitigation

  std::uint64_t total() const { return protected_sites + unprotected_sites + undecided_sites; }
  Counts& operator+=(const Counts& other);
};

struct Place {
  const Function* function = nullptr; // none for a property of a whole file
  Address address = 0;
  std::string_view label; // instead of the function's name
};

struct Miss {
  Place place;
  std::string_view reason;
};

// The sites of one mitigation as they are found.
class Tally {
public:
  Tally(Scope scope, std::size_t max_misses) : _scope(scope), _max_misses(max_misses) {}

  void protect(const Function* function, Proof proof = Proof::deliberate, std::uint64_t sites = 1);
  // The reason must outlive the tally.
  void miss(const Place& place, std::string_view reason) {
    ++counts_for(place.function).unprotected_sites;
    if (_misses.size() < _max_misses && (!place.function || covers(place.function->origin))) {
      _misses.push_back({place, reason});
    }
  }
  // Once no more misses are kept, counting them is enough.
  bool keeps_misses() const { return _misses.size() < _max_misses; }
  void count_misses(const Function* function, std::uint64_t sites) {
    counts_for(function).unprotected_sites += sites;
  }
  void leave_undecided(const Function* function) { ++counts_for(function).undecided_sites; }
  void add_proof(const Function* function) { ++counts_for(function).proofs; }
  void add_hints(const Function* function, std::uint64_t count = 1) {
    counts_for(function).hints += count;
  }
  // Keeps a place for when all functions have been read.
  void defer(const Place& place) { _deferred.push_back(place); }

  // Adds the tally of later functions.
  void append(const Tally& later);

  bool covers(Origin origin) const { return _scope == Scope::all || origin == Origin::program; }
  const Counts& of(Origin origin) const { return _counts[static_cast<std::size_t>(origin)]; }
  Counts in_scope() const;
  const std::vector<Miss>& misses() const { return _misses; }
  const std::vector<Place>& deferred() const { return _deferred; }

  std::string note;
  bool unverifiable = false; // whatever the counts

private:
  Counts& counts_for(const Function* function) {
    return _counts[static_cast<std::size_t>(function ? function->origin : Origin::program)];
  }

  Scope _scope;
  std::size_t _max_misses;
  std::array<Counts, 4> _counts;
  std::vector<Miss> _misses;
  std::vector<Place> _deferred;
};

} // namespace flagcost::audit
