#pragma once

#include "recipe/catalogue.hpp"

namespace flagcost::recipe {

// Which spellings apply.
struct Dialect {
  std::string family; // "gcc" or "clang"
  unsigned major_version = 0;
};

// A variant, with all that it includes, spelled for one compiler.
struct FlagSet {
  Strings flags;
  Strings link_flags;
  std::vector<fs::path> link_sources;
  Strings mitigations;
  std::string unsupported;
  std::map<std::string, std::string> conflicts;
  Strings settings; // of the running process; they change no build
};

// Throws Error, with the reason, if parts of a sum conflict.
FlagSet resolve(const Catalogue& catalogue, const VariantRecipe& variant, const Dialect& dialect);

// A study's common flags.
FlagSet resolve(const StudyRecipe& study, const Dialect& dialect);

// The compiler that a variant, or one that it includes, asks for; else empty.
std::string compiler_of(const Catalogue& catalogue, const VariantRecipe& variant);

// What a set consists of, in the order written: the variants that it includes, down to those that
// include no more, and then its own flags one by one.
std::vector<VariantRecipe> parts_of(const Catalogue& catalogue, const VariantRecipe& set,
                                    const Dialect& dialect);

// Throws Error for the first name in a study or variant that leads nowhere.
void check_references(const Catalogue& catalogue);

} // namespace flagcost::recipe
