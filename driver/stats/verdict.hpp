#pragma once

#include "stats/estimate.hpp"

#include <cstdint>
#include <string_view>

// What an interval on a log ratio allows one to say, and when to stop asking.
namespace flagcost::stats {

enum class Verdict : std::uint8_t { slower, faster, same, identical, unresolved };

std::string_view name_of(Verdict verdict);

// `precision` is a fraction, such as 0.01.
Verdict verdict_of(const Interval& log_ratio, double precision);

bool is_precise(const Interval& log_ratio, double precision);

// The stopping rule: the interval is precise, and either plainly `same`, far from no difference, or
// twice as precise, which leaves no room for `unresolved`. Barely excluding 1 is no reason to stop,
// so looking after every round does not hunt for a difference.
bool is_settled(const Interval& log_ratio, std::size_t rounds, unsigned layouts, double precision);

} // namespace flagcost::stats
