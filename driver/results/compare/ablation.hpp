#pragma once

#include "results/compare/table.hpp"

// Works out what the parts of a set of flags cost, from the columns of `run --ablate`. All figures
// are geometric means.
namespace flagcost::compare {

struct Ablation {
  struct Part {
    std::string name;
    std::optional<Slowdown> alone;
    std::optional<Slowdown> added_last; // the whole set against the set without this part
    std::string purpose;                // what it defends against, if the recipe says
  };
  std::string set;
  std::vector<Part> parts; // in order of priority
  std::optional<Slowdown> whole;
  std::optional<Slowdown> product; // the costs of the parts alone, multiplied
  std::optional<Slowdown> excess;  // the whole divided by that product
  std::string subset;              // the column that a budget chose, if any
  Strings subset_parts;
  std::optional<Slowdown> subset_cost;
};

// Returns nothing if the table holds no ablation, or if --baseline named one of its variants.
std::optional<Ablation> ablation_of(const Table& table);

} // namespace flagcost::compare
