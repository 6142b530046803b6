#pragma once

#include "audit/mitigations/audit.hpp"

#include <set>

// Tells a loss of protection from a change of the code. docs/ship.md gives the rules.
namespace flagcost::diff {

// One mitigation in one build of a file, which was audited with its counts by function.
struct Side {
  const audit::FileAudit& file;
  const Finding& finding;
};

struct Loss {
  std::set<std::string> functions; // the names and fingerprints of those that lost the mitigation
  bool is_all_new = false;         // every unprotected site in a nameless function is new too
};

struct Assessment {
  std::optional<Loss> loss;
  std::string doubt; // without a loss: what keeps the audit from ruling one out, if anything does
};

// Stricter rules, mostly for comparing two builds of the same source, where no change of the code
// can explain a small change in the counts. Each list names the mitigations to which its rule
// applies.
struct Demands {
  Strings some_site; // it must not become absent
  // For a flag that only some source files get. Inlining can move their code into the others,
  // where it leaves no trace but a smaller number of protected sites.
  Strings no_fewer_sites;
  // Optimisation removes and copies protected sites, so only the unprotected ones are counted.
  Strings no_more_gaps;
  // For a record that lists only the unprotected functions, so that none can be seen to lose its
  // protection. Any further unprotected function is then a loss.
  Strings no_new_gaps;
};

// Says what a file lost from one build to another, or with the sides swapped what it gained. This
// is the only test of "less protected", for `diff`, `tune` and prebuilt variants alike.
Assessment assess(const Side& before, const Side& after, const Demands& demands = {});

// The share of the sites that are not unprotected. It is 0 if nothing shows a flag at work.
double share_protected(const Finding& finding);
constexpr double most_sites = 0.5;
constexpr double nearly_all = 0.9;

} // namespace flagcost::diff
