#pragma once

#include "audit/binary/architecture.hpp"
#include "audit/mitigations/audit.hpp"

namespace flagcost::audit {

using binary::Address;
using binary::Binary;
using binary::Body;
using binary::Function;

template <typename Value>
using PerOwner = std::array<Value, enum_names(Owner{}).size()>;

template <typename Value>
using PerLanguage = std::array<Value, enum_names(Language{}).size()>;

constexpr bool covers(Scope scope, Owner owner) {
  return scope == Scope::all || owner == Owner::program;
}

// Whether a protected site shows that a flag was at work, or could look that way without one.
enum class Proof : std::uint8_t { deliberate, incidental };

constexpr Proof deliberate_if(bool condition) {
  return condition ? Proof::deliberate : Proof::incidental;
}

struct Counts {
  std::uint64_t protected_sites = 0;
  std::uint64_t unprotected_sites = 0;
  std::uint64_t undecided_sites = 0;    // this file cannot settle them
  std::uint64_t proofs = 0;             // signs that the flag was at work
  std::uint64_t hints = 0;              // code that is no site, but might need the mitigation
  std::uint64_t settled_by_records = 0; // doubts that debug information or a command line settled

  std::uint64_t total() const { return protected_sites + unprotected_sites + undecided_sites; }
  Counts& operator+=(const Counts& other);
};

struct Position {
  const Function* function = nullptr; // null for a property of a whole file
  Address address = 0;
  std::string_view label; // is shown instead of the function's name
};

// An unprotected site, before it is given a function's name and a source line.
struct Miss {
  Position position;
  std::string_view reason;
};

// Something that a check did not understand, and that may hide unprotected sites.
struct BlindSpot {
  Position position;
  std::string reason;
};

// What one function added to the counts, in one go.
struct Tally {
  const Function* function = nullptr;
  std::uint32_t proofs = 0;
  std::uint32_t unprotected_sites = 0;
};

// Counts the sites of one mitigation by owner, and keeps the first unprotected ones in the scope.
struct SiteCounter {
  const Mitigation* mitigation = nullptr;
  Scope scope = Scope::program;
  std::size_t max_misses = 0;
  bool keeps_tallies = false;
  PerOwner<PerLanguage<Counts>> counts;
  std::vector<Miss> misses;
  std::vector<Position> deferred; // places that `scan` leaves for `conclude` to judge
  std::vector<Position> doubtful; // the same, for a check that has two kinds of them
  // Jumps through tables of unknown length, each with the entries that were read.
  std::vector<std::pair<Position, binary::Range>> table_ends;
  std::optional<BlindSpot> blind_spot; // the first one in the scope
  std::string note;
  bool unverifiable = false;
  bool only_lacks_sites = false;
  Reach reach = Reach::checked;
  std::vector<Tally> tallies;
  const Function* tallied = nullptr; // the function whose tally is open
  Counts before_tally;
  PerLanguage<bool> exists{}; // code in the other languages is counted, but left out of every sum
  Languages blind_languages;  // those with a blind spot; `unknown` stands for any
  bool is_not_applicable = false;
  std::string cause;
  // The stretches of unprotected sites that no protected one interrupts, in the order of counting.
  std::uint64_t gaps = 0;
  std::optional<bool> first_is_missed;
  bool last_is_missed = false;

  void protect(const Function* function, Proof proof = Proof::deliberate, std::uint64_t sites = 1);
  // The reason must outlive the counter.
  void miss(const Position& position, std::string_view reason) {
    ++counts_for(position.function).unprotected_sites;
    if (judges(position.function)) {
      note_site(true);
      if (keeps_misses()) {
        misses.push_back({position, reason});
      }
    }
  }
  // Whether the verdict covers this function. It covers a null one.
  bool judges(const Function* function) const {
    return !function ||
           (covers(scope, function->owner) && exists[static_cast<std::size_t>(function->language)]);
  }
  void note_site(bool is_missed) {
    gaps += is_missed && !last_is_missed ? 1 : 0;
    first_is_missed = first_is_missed.value_or(is_missed);
    last_is_missed = is_missed;
  }
  bool keeps_misses() const { return misses.size() < max_misses; }
  // A property of the whole file, or of an archive's member, is one site.
  void property(bool holds, std::string_view reason, std::string_view member = {});
  // Turns the verdicts `full` and `no-sites` into `unverifiable`.
  void add_blind_spot(const Position& position, std::string_view reason);
  // Makes the verdict `unverifiable`, whatever the counts.
  void cannot_verify(std::string_view reason);
  // The same, for a file that would look like this with the flag if its code needed no site.
  void found_no_site(std::string_view reason) {
    cannot_verify(reason);
    only_lacks_sites = true;
  }

  // A null function counts as the program's.
  Counts& counts_for(const Function* function) {
    if (keeps_tallies && function != tallied) {
      start_tally(function);
    }
    return counts_of_its_kind(function);
  }
  Counts& counts_of_its_kind(const Function* function) {
    return counts[static_cast<std::size_t>(function ? function->owner : Owner::program)]
                 [static_cast<std::size_t>(function ? function->language : Language::unknown)];
  }
  // Closes the open tally. A null function opens no new one.
  void start_tally(const Function* function);
  Counts of(Owner owner) const;
  Counts in_scope() const;
  Counts in_scope(Language language) const;

  // Adds what another counter found in later functions.
  void append(const SiteCounter& later);
};

// Makes a `scan` step out of a function that needs the instructions, and so takes the Body of its
// own architecture.
template <auto scan>
void with_instructions(const Body& body, SiteCounter& sites) {
  [&]<typename OwnBody>(void (*)(const OwnBody&, SiteCounter&)) {
    scan(static_cast<const OwnBody&>(body), sites);
  }(scan);
}

// The code in the scope that is written in one language.
struct LanguageBytes {
  std::uint64_t all = 0;
  std::uint64_t undecoded = 0;
  Position first_undecoded;
};

// What the checks have found in one file.
struct FileScan {
  const Binary& binary;
  std::unique_ptr<binary::CodeReader> reader; // for the checks' `conclude` steps
  std::vector<SiteCounter> counters;
  ByteAccount bytes;
  PerLanguage<LanguageBytes> languages;

  // Null if the mitigation was not asked for, or does not apply to the file's architecture.
  const SiteCounter* sites_of(std::string_view mitigation) const;
};

// Applies the checks to all functions, on several threads for a large file. Each thread holds only
// one function decoded. The result does not depend on the number of threads. A function whose
// instructions show that it was written by hand gets the language `assembly`.
FileScan scan_file(Binary& binary, const Options& options);

// Turns the counts for these mitigations into verdicts, and gives their sites names and lines.
// `lasting_names` is empty, or has one for each function.
std::vector<Finding> findings_of(const FileScan& file, const Strings& mitigations,
                                 const Strings& lasting_names);

// The name that reports show: demangled, and in an archive with its member's.
std::string shown_name(const Function& function, const Binary& binary);

// The bare name of each function, or else its fingerprint.
Strings lasting_names_in(const Binary& binary);

// Fills FileAudit::function_names, and Finding::functions from the tallies.
void add_counts_by_function(const FileScan& file, const Strings& lasting_names, FileAudit& audit);

} // namespace flagcost::audit
