#pragma once

#include "base/model/finding.hpp"
#include "base/recipe/catalogue.hpp"

// What --require and --policy ask of files. docs/ship.md describes a policy's TOML.
namespace flagcost::policy {

// Stands in a requirement for all architectures whose code cannot be read.
constexpr std::string_view other_architectures = "other";

struct Requirement {
  std::string mitigation;
  double percent = 100;     // the share of the sites that must be protected
  Strings paths;            // patterns; without any, it is for all files
  std::string architecture; // empty if it is for all
  std::string place;        // where a policy states it; empty for --require
  Strings languages;        // of the code that it is for; without any, it is for all
  bool accepts_unverifiable = false;
  bool is_from_variant =
      false; // so it spares the code for which a C compiler's flags are not meant
  bool is_only_for_programs = false;

  // Such as "retpoline:95".
  std::string demand() const {
    return mitigation + (percent < 100 ? fmt::format(":{}", percent) : "");
  }
};

// Returns all for an empty list. Code of an unknown language may be any of C, C++ and assembly.
Languages languages_named(const Strings& names);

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
  Strings languages;

  bool is_for_whole_files() const { return functions.empty() && languages.empty(); }
};

struct Policy {
  std::vector<Requirement> requirements;
  std::vector<Waiver> waivers;
  Strings unchecked; // mitigations that a variant promises, and that no audit can see

  // Adds a policy's file, or what the variant of this name promises. Throws Error.
  void add(const std::string& file_or_variant, const recipe::Catalogue& catalogue);

  // A loss of a mitigation's weaker form shows only under that form's name, so a comparison needs
  // it.
  void add_weaker_forms();

  Strings required() const { return distinct(transformed(requirements, &Requirement::mitigation)); }
  // The mitigations to check, the required ones first. `only` is the text of --only, if that is
  // given. Throws Error.
  Strings checks(const std::optional<std::string>& only) const;
};

} // namespace flagcost::policy
