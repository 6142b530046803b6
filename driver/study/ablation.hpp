#pragma once

#include "study/plan.hpp"

namespace flagcost::study {

// The variants that take a set apart.
class Ablation {
public:
  // Adds the set's parts to the catalogue. Throws Error if there are fewer than two.
  Ablation(recipe::Catalogue& catalogue, const std::string& set, const std::string& compiler);

  // The set, each part alone, and the set without each part.
  std::vector<recipe::Variant> variants();
  recipe::Variant subset(const std::string& name, const Strings& parts);

  // Gives the columns of those variants their roles.
  void mark(std::vector<Column>& columns) const;

private:
  recipe::Variant sum(const std::string& name, const Strings& parts, const std::string& role,
                      const std::string& part);

  recipe::Variant _set;

  std::map<std::string, std::string> _descriptions; // by part
  Strings _parts;
  std::map<std::string, std::pair<std::string, std::string>> _roles; // role and part, by variant
};

} // namespace flagcost::study
