#include "report/differences.hpp"

#include "report/heading.hpp"

#include <algorithm>

namespace flagcost::report {
namespace {

std::string place_of(const Table& table, const Difference& difference, std::size_t index) {
  const Origin& origin = table.origins[index];
  const auto all_agree = [&](std::string Origin::* part) {
    for (std::size_t other = 0; other < table.origins.size(); ++other) {
      if (table.origins[other].*part == origin.*part &&
          difference.values[other] != difference.values[index]) {
        return false;
      }
    }
    return true;
  };
  if (all_agree(&Origin::group)) {
    return origin.group;
  }
  return !origin.label.empty() && all_agree(&Origin::label) ? origin.label : origin.name;
}

} // namespace

std::vector<Disagreement> disagreements_of(const Table& table) {
  std::vector<Disagreement> all;
  for (const auto& difference : differences_of(table)) {
    std::vector<Disagreement::Side> sides;
    for (std::size_t origin = 0; origin < table.origins.size(); ++origin) {
      const std::string& value = difference.values[origin];
      auto side = std::ranges::find(sides, value, &Disagreement::Side::value);
      if (side == sides.end()) {
        side = sides.insert(side, {value, {}});
      }
      append_new(side->places, {place_of(table, difference, origin)});
    }
    all.push_back({difference.name, difference.within_machine, std::move(sides)});
  }
  std::ranges::stable_partition(all, &Disagreement::within_machine);
  return all;
}

} // namespace flagcost::report
