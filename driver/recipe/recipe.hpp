#pragma once

#include "model/variant.hpp"
#include "model/workload.hpp"
#include "support/text.hpp"

#include <cstdint>
#include <map>

// Recipes as typed values. docs/recipes.md describes their TOML.
namespace flagcost::recipe {

// A name that is looked up later, and where it was written: "file:line:column", or an option.
struct Reference {
  std::string name;
  std::string place;
};

// What one table of a variant or study says, for all compilers or for some.
struct Spelling {
  Strings flags;
  Strings link_flags;
  std::vector<fs::path> link_sources;
  std::optional<Strings> mitigations; // none given: those that the flags imply
  std::string unsupported;            // why this compiler has no such flags
};

// By "" (every compiler), "gcc" or "clang-14". All that match a compiler apply, in that order.
using Spellings = std::map<std::string, Spelling>;

struct VariantRecipe {
  std::string name;
  std::string description;
  std::string compiler; // empty: the study's
  Strings settings;     // of the running process, such as "ssbd"
  std::vector<Reference> includes;
  Spellings spellings;
  std::map<std::string, std::string> conflicts; // another mitigation, and why it cannot be added
  std::string text;                             // the recipe, as TOML
  AblationRole ablation;                        // is set only in the variants that --ablate makes
};

struct StudyRecipe {
  std::string name;
  std::string description;
  Spellings spellings;
  std::vector<Reference> workloads;
  std::vector<Reference> variants;
  std::vector<Workload> packages; // that are only built and audited
  std::string text;
};

// Single flags, and the mitigations that each promises.
using Implications = std::map<std::string, Strings>;

// The definitions of one file, in the order written.
struct File {
  std::vector<VariantRecipe> variants;
  std::vector<Workload> workloads;
  std::vector<StudyRecipe> studies;
  Implications implications;
};

// The row of a workload that names none.
inline Metric time_metric() {
  return {.name = "time", .unit = "s"};
}

// Throws Error with file, line and column. `mitigations` are the names that may be promised.
File read_recipe_file(const fs::path& path, const Strings& mitigations);

// From NAME:UNIT:lower|higher:PATTERN, or `time`. Throws Error.
Metric metric_from_option(const std::string& text);

// Throws Error unless the name can stand in a command line and a table.
void check_name(std::string_view name);

} // namespace flagcost::recipe
