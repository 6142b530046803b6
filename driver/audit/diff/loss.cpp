#include "audit/diff/loss.hpp"

#include "audit/diff/pairing.hpp"
#include "base/support/terminal.hpp"

namespace flagcost::diff {
namespace {

// The unprotected sites that are in no function with a name.
std::uint64_t nameless_misses(const Side& side) {
  std::uint64_t misses = side.finding.unprotected_sites();
  for (const FunctionSites& part : side.finding.functions) {
    if (!audit::is_fingerprint(side.file.function_names[part.function])) {
      misses -= std::min<std::uint64_t>(misses, part.unprotected_sites);
    }
  }
  return misses;
}

// Whether protected sites have turned into unprotected ones in functions without names: the first
// count fell, and the second rose. Changed code does that to a few sites too, so it must concern 5%
// of the protected sites, or half of them in a file that was mostly unprotected.
bool have_sites_moved(const Side& before, const Side& after) {
  const Finding& was = before.finding;
  const auto difference = [](std::uint64_t a, std::uint64_t b) {
    return static_cast<double>(a) - static_cast<double>(b);
  };
  const double moved = std::min(difference(was.protected_sites, after.finding.protected_sites),
                                difference(nameless_misses(after), nameless_misses(before)));
  const double least_share = share_protected(was) >= most_sites ? 0.05 : most_sites;
  return moved >= 1 && moved >= least_share * static_cast<double>(was.protected_sites);
}

// Whether two thirds of the protected sites are gone, and the functions that had them are not.
bool have_sites_dwindled(const Side& before, const Side& after) {
  const auto size = [](const Side& side) { return static_cast<double>(side.file.functions + 1); };
  const double expected =
      static_cast<double>(before.finding.proofs) * std::min(1.0, size(after) / size(before));
  constexpr double fewest_sites = 3;
  return expected >= fewest_sites && static_cast<double>(after.finding.proofs) < expected / 3;
}

// The unprotected sites that the old finding does not have. Both findings must list all their
// sites.
std::optional<Loss> new_misses(const Finding& was, const Finding& is) {
  const auto likeness = [](const Site& site) { return without_versions(printable(site.function)); };
  const Strings all = transformed(was.unprotected, likeness);
  std::multiset<std::string> known(all.begin(), all.end());
  Loss loss;
  for (const Site& site : is.unprotected) {
    if (!known.extract(likeness(site))) {
      loss.functions.insert(site.function);
    }
  }
  return loss.functions.empty() ? std::nullopt : std::optional(loss);
}

// What became of the functions.
struct Fates {
  std::set<std::string> flipped; // they were protected, and have only unprotected sites now
  std::set<std::string> holed;   // they were wholly protected, and are only in part now
  std::set<std::string> changed; // they had no site, and have an unprotected one
  std::set<std::string> added;   // they are new, and have an unprotected site
  std::set<std::string> bared;   // they were protected, and have no protected site now
  // They have an unprotected site, and are more than the old such functions that they may be under
  // another fingerprint.
  std::set<std::string> unmatched;
  std::size_t kept = 0; // they were protected, and still are
};

// The sites of each function, before and after.
auto sites_by_name(const Side& before, const Side& after) {
  std::map<std::string_view, std::array<FunctionSites, 2>> functions;
  for (std::size_t i = 0; const Side* side : {&before, &after}) {
    for (const FunctionSites& part : side->finding.functions) {
      FunctionSites& sum = functions[side->file.function_names[part.function]].at(i);
      sum.proofs += part.proofs;
      sum.unprotected_sites += part.unprotected_sites;
    }
    ++i;
  }
  return functions;
}

Fates fates_of(const Side& before, const Side& after) {
  // A stripped file names only some functions, so one that it lacks may be among its nameless ones.
  const bool are_all_misses_named = nameless_misses(before) == 0;
  // Fingerprints can agree by chance, so they show a loss only if the counts do too.
  const bool has_more_misses =
      after.finding.unprotected_sites() > before.finding.unprotected_sites();
  Fates fates;
  std::size_t closed_gaps = 0;
  for (const auto& [name, sites] : sites_by_name(before, after)) {
    const auto& [then, now] = sites;
    const bool is_named = !audit::is_fingerprint(name);
    const bool is_new_gap = then.unprotected_sites == 0 && now.unprotected_sites > 0;
    if (then.proofs > 0 && now.proofs == 0 &&
        std::ranges::binary_search(after.file.function_names, name) &&
        (is_named || now.unprotected_sites == 0 || (is_new_gap && has_more_misses))) {
      (now.unprotected_sites > 0 ? fates.flipped : fates.bared).emplace(name);
    } else if (is_new_gap && is_named &&
               std::ranges::binary_search(before.file.function_names, name)) {
      (then.proofs > 0 ? fates.holed : fates.changed).emplace(name);
    } else if (is_new_gap) {
      (is_named && are_all_misses_named ? fates.added : fates.unmatched).emplace(name);
    }
    fates.kept += then.proofs > 0 && now.proofs > 0 ? 1 : 0;
    closed_gaps += then.unprotected_sites > 0 && now.unprotected_sites == 0 ? 1 : 0;
  }
  if (!has_more_misses || fates.unmatched.size() <= closed_gaps) {
    fates.unmatched.clear();
  }
  return fates;
}

// Functions without names are told apart too poorly, so only their counts can show that some have
// lost their checks.
bool have_nameless_lost_checks(const Side& before, const Side& after) {
  const auto with_checks = [](const Side& side) {
    return std::ranges::count_if(side.finding.functions, [&](const FunctionSites& part) {
      return part.proofs > 0 && audit::is_fingerprint(side.file.function_names[part.function]);
    });
  };
  const auto others = [&](const Side& side) {
    return static_cast<std::ptrdiff_t>(side.file.functions) - with_checks(side);
  };
  return with_checks(after) < with_checks(before) && others(after) > others(before) &&
         after.finding.proofs < before.finding.proofs;
}

// Where no loss was found, says what keeps the audit from ruling one out, if anything does.
std::string doubt_about(const Side& before, const Side& after, const Fates& fates,
                        bool has_dwindled) {
  const Finding& was = before.finding;
  const Finding& is = after.finding;
  if (is.verdict == AuditVerdict::unverifiable && was.verdict != is.verdict) {
    return is.note;
  }
  // A single check may be all that shows the stronger of two levels.
  if (has_dwindled || (is.proofs == 0 && is.protected_sites > 0 && !fates.bared.empty())) {
    return "most of its protected sites are gone, by a change of the code or a weaker flag";
  }
  const auto named = std::ranges::find_if_not(fates.bared, audit::is_fingerprint);
  const bool has_named_loss = named != fates.bared.end() && is.proofs < was.proofs;
  // Code that is built without such a mitigation looks like code that no longer needs it.
  if (audit::mitigation_named(was.mitigation).leaves_no_gaps &&
      (has_named_loss || have_nameless_lost_checks(before, after))) {
    return fmt::format("{} had it and has none now, by a change of the code or a lost flag",
                       has_named_loss ? *named : "a function without a name");
  }
  if (has_named_loss && is.doubts > was.doubts) {
    return fmt::format("{} had it and has none now, while more code may need it; debug files can "
                       "tell a lost flag from changed code",
                       *named);
  }
  if (share_protected(was) >= nearly_all && is.unprotected_sites() > was.unprotected_sites() &&
      (fates.changed.size() + fates.holed.size() > 0 ||
       nameless_misses(after) > nameless_misses(before))) {
    return "it has more unprotected sites, but no function is seen to have lost protection; "
           "`flagcost audit` lists them, and debug files give them names";
  }
  return "";
}

// Whether the audit must infer which places need the mitigation, as for canaries and checked calls.
bool is_inferred(const Finding& finding) {
  return !audit::mitigation_named(finding.mitigation).doubt_if_only_hints.empty();
}

bool misses_demand(const Finding& was, const Finding& is, const Demands& demands) {
  // A canary that no function is seen to need leaves no unprotected site when its flag is lost.
  const bool has_vanished = is_inferred(was) && was.proofs > 0 && is.proofs == 0;
  const bool is_gone = has_vanished || (was.is_present() && is.verdict == AuditVerdict::absent);
  const bool has_fewer_sites =
      is.verdict == AuditVerdict::partial && is.protected_sites < was.protected_sites;
  const bool has_more_gaps = is.verdict == AuditVerdict::unverifiable
                                 ? was.verdict != is.verdict
                                 : is.unprotected_sites() > was.unprotected_sites();
  return (is_gone && contains(demands.some_site, is.mitigation)) ||
         (has_fewer_sites && contains(demands.no_fewer_sites, is.mitigation)) ||
         ((has_more_gaps || has_vanished) && contains(demands.no_more_gaps, is.mitigation));
}

Assessment assess_by_function(const Side& before, const Side& after, const Demands& demands) {
  const Finding& was = before.finding;
  const Finding& is = after.finding;
  const bool has_more_misses = is.unprotected_sites() > was.unprotected_sites();
  Fates fates = fates_of(before, after);

  // Inferring has two effects. A lost flag mostly leaves fewer sites rather than unprotected ones.
  // And a few new unprotected sites may be the audit's own mistake about changed code.
  const bool has_dwindled = is_inferred(was) && have_sites_dwindled(before, after);
  const bool has_vanished =
      (is.verdict == AuditVerdict::unverifiable && is.total_sites == 0 &&
       (!is_inferred(was) || is.doubts > was.doubts)) ||
      (has_dwindled && (is.proofs == 0 || fates.bared.size() > fates.kept + 2));
  const bool has_lost_level = is.proofs == 0 && is.protected_sites > 0 && fates.bared.size() > 1 &&
                              is.protected_sites < was.protected_sites && is_inferred(was);
  const bool may_be_mistaken =
      is_inferred(was) && is.protected_sites >= was.protected_sites && share_protected(is) >= 0.95;

  const bool is_gone = is.verdict == AuditVerdict::absent && share_protected(was) >= most_sites;
  const bool was_nearly_full = share_protected(was) >= nearly_all;
  const bool is_full_no_more = was.unprotected_sites() == 0 && has_more_misses && !may_be_mistaken;
  Loss loss{std::move(fates.flipped), is_gone || nameless_misses(before) == 0};
  const bool allows_no_new_gap = contains(demands.no_new_gaps, is.mitigation);
  if (was_nearly_full || allows_no_new_gap) {
    loss.functions.merge(fates.added);
  }
  if ((was_nearly_full && !may_be_mistaken) || allows_no_new_gap) {
    loss.functions.merge(fates.unmatched);
  }
  if (!may_be_mistaken) {
    loss.functions.merge(fates.holed);
  }
  if (was_nearly_full && !may_be_mistaken) {
    loss.functions.merge(fates.changed);
  }
  if (is_gone || has_vanished || has_lost_level) {
    loss.functions.merge(fates.bared);
  }
  if (is_gone || has_vanished || is_full_no_more || !loss.functions.empty() ||
      have_sites_moved(before, after)) {
    return {loss};
  }
  return {.doubt = doubt_about(before, after, fates, has_dwindled)};
}

} // namespace

double share_protected(const Finding& finding) {
  const auto sites = static_cast<double>(std::max<std::uint64_t>(finding.total_sites, 1));
  return finding.proofs == 0 ? 0 : 1 - static_cast<double>(finding.unprotected_sites()) / sites;
}

Assessment assess(const Side& before, const Side& after, const Demands& demands) {
  const Finding& was = before.finding;
  const Finding& is = after.finding;
  if (misses_demand(was, is, demands)) {
    return {Loss{fates_of(before, after).flipped}};
  }
  if (was.proofs > 0 && is.reach == Reach::needs_decoder) {
    return {Loss{}};
  }
  if (was.reach != Reach::checked || is.reach != Reach::checked) {
    const bool may_have_had_it = was.proofs > 0 || was.reach == Reach::needs_names;
    return {.doubt = may_have_had_it && is.reach == Reach::needs_names ? is.note : ""};
  }
  if (audit::mitigation_named(was.mitigation).any_miss_is_a_loss) {
    return {new_misses(was, is)};
  }
  return was.proofs == 0 ? Assessment() : assess_by_function(before, after, demands);
}

} // namespace flagcost::diff
