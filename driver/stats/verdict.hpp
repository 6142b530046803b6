#pragma once

#include "stats/estimate.hpp"
#include "support/enum_names.hpp"

#include <cstdint>

// Turns the interval of a log ratio into a verdict, and decides when measuring may stop.
namespace flagcost::stats {

enum class Verdict : std::uint8_t { slower, faster, same, identical, unresolved };

constexpr auto enum_names(Verdict /*type*/) {
  return std::array{"slower", "faster", "same", "identical", "unresolved"};
}

// `precision` is a fraction, such as 0.01.
Verdict verdict_of(const Interval& log_ratio, double precision);

bool is_precise(const Interval& log_ratio, double precision);

// The stopping rule. The interval must be precise, and one of three things must hold: the verdict
// is `same` with a margin, the interval is far from no difference, or it is twice as precise as
// asked, which leaves no room for `unresolved`. An interval that barely excludes 1 does not stop
// the measuring, so checking after every round does not hunt for a difference.
bool is_settled(const Interval& log_ratio, std::size_t rounds, unsigned layouts, double precision);

} // namespace flagcost::stats
