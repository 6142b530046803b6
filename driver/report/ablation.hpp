#pragma once

#include "report/table.hpp"

// What the columns of `run --ablate` say about the parts of a set. All figures are geometric means.
namespace flagcost::report {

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
  std::optional<Slowdown> product; // of the parts alone
  std::optional<Slowdown> excess;  // the whole against that product
  std::string subset;              // the column that a budget chose, if any
  Strings subset_parts;
  std::optional<Slowdown> subset_cost;
};

// None if the table holds no ablation against its own baseline.
std::optional<Ablation> ablation_of(const Table& table);

// Sentences on how far the parts add up, and on the subset.
Strings describe(const Ablation& ablation);

} // namespace flagcost::report
