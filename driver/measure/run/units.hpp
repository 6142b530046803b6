#pragma once

#include <optional>
#include <string>
#include <string_view>

// The units that programs print beside their numbers. Programs switch units as values grow, so
// "944 us" in one build is "1.09 ms" in the next.
namespace flagcost::run {

struct Conversion {
  double factor = 1;
  // What the number is in afterwards. It is the wanted unit, unless that is per something else.
  std::string unit;
};

// Returns nothing if the two units do not measure the same thing.
std::optional<Conversion> conversion(std::string_view printed, std::string_view wanted);

// Whether the word is a prefix such as k or M, and nothing else.
bool is_bare_prefix(std::string_view word);

// Returns the unit of the number that ends where this text starts, or nothing if no word follows.
// The unit may stand behind an error bar, as in "900 ± 5 ms".
std::string unit_after(std::string_view text, std::string_view wanted);

// Lists the units in the text that stand behind no number, as in "time [ms]", in their order. A
// unit is a time, a size, whatever can be converted to the wanted one, or what follows the word
// "unit".
std::string loose_units_in(std::string_view text, std::string_view wanted);

// Lists the units in a line that could be those of the number between these two parts of it.
std::string units_near(std::string_view before, std::string_view after, std::string_view wanted);

} // namespace flagcost::run
