#pragma once

#include "audit/audit.hpp"

#include <set>

// Tells a loss of protection from a change of the code. docs/diff.md gives the rules.
namespace flagcost::diff {

// One mitigation in one build of a file, which was audited with its counts by function.
struct Side {
  const audit::FileAudit& file;
  const audit::Finding& finding;
};

struct Loss {
  std::set<std::string> functions; // those that lost it, as far as they have names
  bool is_all_new = false;         // so did all nameless ones that have an unprotected site
};

struct Assessment {
  std::optional<Loss> loss;
  std::string doubt; // without a loss: what keeps the audit from ruling one out, if anything does
};

// What a file lost on the way from one build to another. With the sides swapped, what it gained.
Assessment assess(const Side& before, const Side& after);

// It is 0 if nothing shows that a flag was at work.
double share_protected(const audit::Finding& finding);
constexpr double most_sites = 0.5;
constexpr double nearly_all = 0.9;

} // namespace flagcost::diff
