#pragma once

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/JSON.h>

// What one translation unit yields, as the JSON that explain/constructs.cpp reads.
namespace flagcost::constructs {

// The file as an absolute path, then the first line and column and the last ones.
llvm::json::Array range_of(clang::SourceRange range, const clang::SourceManager& sources);

// The constructs behind indirect branches, and the functions that opt out of a mitigation.
// `unknown_attributes` are the places of those that Clang dropped, and `skipped_words` those in
// the code that the preprocessor left out.
llvm::json::Object find_constructs(clang::ASTContext& context,
                                   const std::vector<clang::SourceLocation>& unknown_attributes,
                                   const llvm::StringSet<>& skipped_words);

// The attributes of one declaration that exempt it from a mitigation, such as "naked".
std::vector<std::string> opt_outs_of(const clang::FunctionDecl& function,
                                     const std::vector<clang::SourceLocation>& unknown_attributes);

} // namespace flagcost::constructs
