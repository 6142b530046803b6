#pragma once

#include "explain/parsed_file.hpp"

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringSet.h>

namespace flagcost::constructs {

// Finds the constructs that cause indirect branches, and the functions that opt out of a
// mitigation. `unknown_attributes` are the places of the attributes that Clang ignored, and
// `skipped_words` are the words in the code that the preprocessor left out.
explain::ParsedFile find_constructs(clang::ASTContext& context,
                                    const std::vector<clang::SourceLocation>& unknown_attributes,
                                    const llvm::StringSet<>& skipped_words);

// Returns the absolute path of the file and the range in it, as a line table would give them: where
// a macro is used rather than defined, and with #line applied.
std::pair<std::string, explain::SourceRange> place_of(clang::SourceRange range,
                                                      const clang::SourceManager& sources);

} // namespace flagcost::constructs
