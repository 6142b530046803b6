#pragma once

#include "study/explain/parsed_file.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringSet.h>

namespace flagcost::constructs {

// Finds the constructs that cause indirect branches, and the functions that opt out of a
// mitigation. `unknown_attributes` are the places of the attributes that Clang ignored, and
// `skipped_words` are the words in the code that the preprocessor left out.
explain::ParsedFile find_constructs(clang::ASTContext& context,
                                    const std::vector<clang::SourceLocation>& unknown_attributes,
                                    const llvm::StringSet<>& skipped_words);

// Lists the functions, loops and local variables outside the system's headers.
std::vector<explain::SourceItem> find_items(clang::ASTContext& context);

// Returns the absolute path of the file and the range in it, as a line table would give them: where
// a macro is used rather than defined, and with #line applied.
std::pair<std::string, explain::SourceRange> place_of(clang::SourceRange range,
                                                      const clang::SourceManager& sources);

// Records what is assigned to the function pointers of a translation unit: its variables, fields
// and parameters. Whatever is not understood counts as an unknown value, so that a pointer with a
// single known target is certain to have no other.
class PointerFlow {
public:
  PointerFlow(const clang::ASTContext& context, const llvm::StringSet<>& skipped_words)
      : _sources(context.getSourceManager()), _skipped_words(skipped_words) {}

  // The caller passes in every statement and declaration, parents before their children.
  void see(const clang::Stmt& statement);
  void see(const clang::Decl& declaration);

  // The id of the pointer that an expression reads. It is empty unless that pointer is tracked.
  std::string id_of(const clang::Expr* expression) const;
  const explain::PointerValues& values() const { return _values; }

private:
  std::string id_of(const clang::ValueDecl* pointer) const;
  std::string local_id_of(const clang::Decl& declaration) const;
  void assign(const clang::ValueDecl* pointer, const clang::Expr* value);
  void assign_unknown(const clang::ValueDecl* pointer);
  void assign_unknown_arguments(const clang::FunctionDecl& function);
  void see_call(const clang::FunctionDecl* callee, llvm::ArrayRef<const clang::Expr*> arguments);
  void see_aggregate(const clang::Expr& whole, llvm::ArrayRef<clang::Expr*> values);

  const clang::SourceManager& _sources;
  const llvm::StringSet<>& _skipped_words;
  std::set<const clang::Expr*> _understood; // uses of a name that only read, assign or call it
  explain::PointerValues _values;
};

} // namespace flagcost::constructs
