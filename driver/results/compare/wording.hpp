#pragma once

#include "results/compare/table.hpp"

// Writes numbers as reports and messages show them.
namespace flagcost::compare {

// The unit in which people are shown a row's values, such as ms for 1086000 ns.
struct ShownUnit {
  std::string name;
  double factor = 1; // turns a stored value into one of this unit

  explicit ShownUnit(const Row& row);
  // Writes the cell's value and error in this unit.
  std::string format(const Cell& cell) const;
};

// Writes "3.342 ±0.021" or "2.903M ±0.012M": at least four digits, and the error to the same place.
std::string format_value(double value, const std::optional<double>& error);
// Writes "1.46× ±1.2%": the ratio, and how far its interval reaches as a share of it, rounded up.
// A wide interval is given by its ends, as in "9.63× (4.69–19.75)".
std::string format_slowdown(const Slowdown& slowdown);
// Splits either of those into the number and the margin after it, which may be empty.
std::pair<std::string, std::string> split_at_margin(const std::string& text);

// Writes "1.46×", or "identical".
std::string format_ratio(const Slowdown& slowdown);
// Writes "1.44 to 1.48", rounded outwards, or "no interval". An identical build gets no text.
std::string format_interval(const Slowdown& slowdown);
// Returns " =" for the verdict `same`, " ?" for `unresolved`, " ~" for a difference that does not
// stand out, and no text for the others.
std::string verdict_mark(const Slowdown& slowdown);
// Writes the ratio 1.035 as "+3.5%".
std::string format_growth(double ratio);
// Writes "+3.5% (+3.1% to +4.0%)", with the interval rounded outwards, or nothing if identical.
// An exact number gets no interval.
std::string format_overhead(const Slowdown& slowdown);
// Names the method, or gives no text if it is not known.
std::string format_method(MethodId method);
// Says why a cell has no slowdown: its status, or "no baseline" if it has a value.
std::string why_not_compared(const Cell& cell);

// Writes "leveldb: readrandom".
std::string row_name(const Subtable& subtable, const Row& row);
} // namespace flagcost::compare
