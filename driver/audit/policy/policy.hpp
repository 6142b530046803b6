#pragma once

#include "base/recipe/catalogue.hpp"

// What --require and --policy ask of files. docs/ship.md describes a policy's TOML.
namespace flagcost::policy {

struct Requirement {
  std::string mitigation;
  double percent = 100;     // the share of the sites that must be protected
  Strings paths;            // patterns; without any, it is for all files
  std::string architecture; // empty if it is for all
  std::string place;        // where a policy states it; empty for --require
};

// Parses MITIGATION[:PERCENT]. Throws Error.
Requirement parse_requirement(std::string_view text);

// Excuses files or functions from requirements. An empty list of patterns stands for all.
struct Waiver {
  Strings paths;
  Strings mitigations;
  Strings functions;
  std::string reason;
  std::string expires; // the last day on which it holds, like 2027-03-01, or empty
  std::string place;
};

struct Policy {
  std::vector<Requirement> requirements;
  std::vector<Waiver> waivers;
  Strings unchecked; // mitigations that a variant promises, and that no audit can see

  // Adds a policy's file, or what the variant of this name promises. Throws Error.
  void add(const std::string& file_or_variant, const recipe::Catalogue& catalogue);
};

} // namespace flagcost::policy
