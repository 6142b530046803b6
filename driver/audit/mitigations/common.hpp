#pragma once

#include "audit/check.hpp"

// What several checks share.
namespace flagcost::audit {

inline Place place_of(const Body& body, std::size_t index = 0) {
  return {body.function, body.code[index].address};
}

// Tallies a transfer whose thunk is bare, broken, imported or not in the file. False for any other.
bool tally_doubtful_thunk(const Body& body, const Transfer& transfer, Tally& tally);
void explain_unseen_thunks(const Survey& survey, Tally& tally);

// The rules of -mlvi-cfi, which -mlvi-hardening includes.
void tally_fenced_transfers(const Body& body, Tally& tally, Proof proof);

// The first call that is given the address of a local variable, in a function that returns.
std::optional<std::size_t> exposing_call(const Body& body);

// With hints but no sites, makes the verdict `unverifiable` for this reason.
void doubt_if_only_hints(Tally& tally, std::string_view reason);

// Makes the verdict `unverifiable` for an object or archive, and returns whether it did.
bool left_to_linker(const Survey& survey, Tally& tally);
// The same for a stripped static file, whose calls have no names.
bool lacks_callee_names(const Survey& survey, Tally& tally);

// One site: a property of the whole file or of an archive's member.
void tally_property(Tally& tally, bool holds, std::string_view reason,
                    std::string_view member = {});

} // namespace flagcost::audit
