#pragma once

#include "output/studies/breakage.hpp"

// What the formats of `flagcost test` share.
namespace flagcost::output {

// Whether a variant's flags break its build or a test. A baseline breaks nothing.
bool is_broken(const Table& table, const Subtable& subtable, std::size_t column);
// Whether it has no verdict at all. A variant that only came with a study may be unsupported.
bool lacks_verdict(const Table& table, const Subtable& subtable, std::size_t column);

// A test that fails, and is blamed on no flag.
struct Unblamed {
  std::string test;
  bool fails_sometimes = false; // if not, it fails in the baseline
  std::string why;              // as a phrase
  Cause cause;
};

std::vector<Unblamed> unblamed_in(const Table& table, const Subtable& subtable, std::size_t column);

// Writes "t.c:10", or nothing.
std::string line_of_warning(const Diagnostic& warning);

// One sentence on each variant, and one that sums them up.
std::string verdict_on_tests(const Table& table);
Strings verdicts_on_variants(const Table& table);

} // namespace flagcost::output
