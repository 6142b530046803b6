#include "study/ablation.hpp"

#include "support/error.hpp"

#include <algorithm>

namespace flagcost::study {

Ablation::Ablation(recipe::Catalogue& catalogue, const std::string& set,
                   const std::string& compiler)
    : _set(catalogue.variant_from_expression({set, "--ablate"})) {
  const auto parts = recipe::parts_of(catalogue, _set, build::find_toolchain(compiler).dialect);
  if (parts.size() < 2) {
    fail("--ablate: {} has no parts to take apart; name a set such as openssf, a sum a+b, or "
         "NAME=FLAGS",
         _set.name);
  }
  if (const std::string own = recipe::compiler_of(catalogue, _set); !own.empty()) {
    fail("--ablate: {} names its own compiler; leave that out, and use --cc {}", _set.name, own);
  }
  catalogue.add(parts);
  for (const auto& part : parts) {
    _parts.push_back(part.name);
    _descriptions[part.name] = part.description;
  }
}

recipe::Variant Ablation::sum(const std::string& name, const Strings& parts,
                              const std::string& role, const std::string& part) {
  recipe::Variant variant{.name = name, .text = join(parts, " + ")};
  for (const auto& included : parts) {
    variant.includes.push_back({included, "--ablate"});
  }
  _roles[name] = {role, part};
  return variant;
}

std::vector<recipe::Variant> Ablation::variants() {
  _roles[_set.name] = {"set", join(_parts, "\n")};
  std::vector<recipe::Variant> all{_set};
  const auto name_for = [](const std::string& lead, const std::string& part) {
    return lead + (part.starts_with('-') ? "" : "-") + part;
  };
  for (const auto& part : _parts) {
    all.push_back(sum(name_for("only", part), {part}, "alone", part));
    all.back().description = _descriptions.at(part);
  }
  for (const auto& part : _parts.size() > 2 ? _parts : Strings()) {
    Strings others = _parts;
    std::erase(others, part);
    all.push_back(sum(name_for("without", part), others, "without", part));
  }
  return all;
}

recipe::Variant Ablation::subset(const std::string& name, const Strings& parts) {
  return sum(name, parts, "subset", join(parts, "\n"));
}

void Ablation::mark(std::vector<Column>& columns) const {
  for (auto& column : columns) {
    if (const auto found = _roles.find(column.record.name); found != _roles.end()) {
      std::tie(column.record.role, column.record.part) = found->second;
      column.record.requested = true;
    }
  }
}

} // namespace flagcost::study
