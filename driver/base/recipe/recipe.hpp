#pragma once

// Recipes as typed values. docs/recipes.md describes their TOML.

#include "base/model/explanation.hpp"
#include "base/model/library.hpp"

namespace flagcost::recipe {

// A name that is looked up later, with the place where it was written, for error messages.
struct Reference {
  std::string name;
  std::string place; // "file:line:column", or a command-line option
};

// Flags with all that goes with them. It holds one table of a recipe, or the sum of several.
struct FlagSet {
  Strings flags;
  Strings link_flags;
  Strings rust_flags;
  std::vector<fs::path> link_sources;
  Strings mitigations;
  bool lists_mitigations = false;         // if false, the mitigations follow from the flags
  std::optional<std::string> unsupported; // why the compiler has no such flags
  Strings settings;  // of the running process: those such as "ssbd", and its variables
  Strings turns_off; // the mitigations that it takes away from the compiler or the project
  Strings left_out;  // the included variants that the compiler lacks, each with the reason
  // The mitigations that cannot be added to these flags, each with the reason.
  std::map<std::string, std::string> conflicts;
  Strings asked_only_of_programs; // as a policy, it asks these mitigations of no shared library
  Strings not_for_rust; // the variants in it that have flags for C's code, but no table for rustc
};

// What a compiler is, as far as that decides which spellings apply.
struct Dialect {
  std::string family;                  // "gcc" or "clang"
  unsigned major_version = 0;          // 0 stands for a current one
  std::string architecture = "x86-64"; // or "aarch64"
};

// How a recipe spells its flags for each compiler. The keys are "" for every compiler, a family
// such as "gcc", a version such as "clang-14", the versions before one as in "gcc-before-13", or an
// architecture. All that match a compiler apply, in that order.
using Spellings = std::map<std::string, FlagSet>;
// This key applies beside that of any C compiler for x86-64.
constexpr const char* rust_key = "rustc";

struct VariantRecipe {
  std::string name;
  std::string description;
  std::string compiler;               // if empty, the study's compiler is used
  std::optional<Reference> builds_on; // a variant whose flags its baseline gets too
  std::vector<Reference> includes;
  Strings optional_includes;      // those of `includes` that are left out where unsupported
  std::vector<Reference> without; // included variants and single flags that are taken out
  Spellings spellings;
  std::string text;           // the recipe, as TOML
  AblationRole ablation;      // is set only in the variants that --ablate makes
  std::string stem;           // the name without @COMPILER
  std::string defined_as;     // the name without @COMPILER, and without ~ and what that takes out
  bool is_from_flags = false; // it was written as NAME=FLAGS
};

struct StudyRecipe {
  std::string name;
  std::string description;
  Spellings spellings; // the flags that all its variants have in common
  std::vector<Reference> workloads;
  std::vector<Reference> variants;
  std::vector<Workload> packages; // these are only built and audited
  double total_seconds = 0;       // for measuring all its workloads; 0 sets no such limit
  std::string text;
};

// Flags that `flagcost tune` tries, to make a variant cheaper.
struct CandidateRecipe {
  std::string name;
  std::string description;
  std::string note; // what a user must know before adopting it
  Spellings spellings;
  std::vector<Reference> includes;  // candidates that are added with it
  std::vector<Reference> needs;     // it is tried only in a build that has these candidates
  Strings workloads;                // it is tried only on these; if empty, on all
  std::vector<ConstructKind> helps; // the kinds of code whose cost it may lower
};

// For each single flag, the mitigations that it promises.
using Implications = std::map<std::string, Strings>;

Strings implied_by(const Strings& flags, const Implications& implications);

// What one or more recipe files define, in the order written.
struct Definitions {
  std::vector<VariantRecipe> variants;
  std::vector<Workload> workloads;
  std::vector<StudyRecipe> studies;
  std::vector<CandidateRecipe> candidates;
  Implications implications;
  std::map<std::string, Library> libraries; // by name
};

// Throws Error with file, line and column. `mitigations` are the names that variants may promise.
Definitions read_recipe_file(const fs::path& path, const Strings& mitigations);

// Throws Error unless the name can be used in a command line and in a table.
void check_name(std::string_view name);

// Quotes a text for a recipe.
std::string toml_string(const std::string& text);

// Workloads and metrics from what users write. These functions throw Error.

class TomlTable;

Workload read_workload(const std::string& name, const TomlTable& table);

// A workload that builds a Debian package by its own rules, unpacks the result and runs nothing.
// `package` is a name, or the path from `folder` to a .dsc file or an unpacked source.
Workload debian_workload(const std::string& package, const fs::path& folder);

// Reads the key `source` of a workload or library.
Source read_source(const TomlTable& workload);

Library read_library(const std::string& name, const TomlTable& table);

// A library that is built by its Debian package's own rules. `package` is as for a workload.
Library debian_library(const std::string& package, const fs::path& folder);

// Sorts a variant's flags into those that the library takes as they are, in its own way, or not.
LibraryVariant library_under(const Library& library, const fs::path& source, const Flags& flags,
                             const Implications& implications);

// Returns which harness to look for. With metrics of the user's own that is none, and it throws
// Error if one is named.
HarnessId suite_for(HarnessId named, bool has_metrics);

// Reads NAME:UNIT:lower|higher:PATTERN, or the word `time`.
Metric metric_from_option(const std::string& text);

// The metric of a workload that names none: the time of the run.
inline Metric time_metric() {
  return {.name = "time", .unit = "s"};
}

// A workload with parameters is short for one workload for each combination of their values.

// Leaves a parameter only the value that NAME=VALUE chooses. Throws Error with the choice's place.
void choose_value(Workload& workload, const Reference& choice);

// Returns one workload for each combination of values, named like zstd:level=9. Throws Error.
std::vector<Workload> expand_parameters(const Workload& workload);

// The parameters of an expanded workload that a script uses, with their values. Workloads that
// agree in these can share the script's work.
std::map<std::string, std::string> values_named_in(const std::string& script,
                                                   const Workload& workload);

} // namespace flagcost::recipe
