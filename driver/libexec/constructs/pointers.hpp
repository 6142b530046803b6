#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/JSON.h>

#include <map>
#include <set>

namespace flagcost::constructs {

// What the function pointers of a translation unit are given. A holder is a variable, field or
// parameter, and its key starts with "local" if no other unit can reach it. Whatever is not
// understood counts as an unknown target, so that a single target is certain.
//
// The caller walks the tree parents first, and passes on every node of these kinds.
class PointerFlow {
public:
  PointerFlow(const clang::ASTContext& context, const llvm::StringSet<>& skipped_words)
      : _sources(context.getSourceManager()), _skipped_words(skipped_words) {}

  void see(const clang::Stmt& statement);
  void see(const clang::Decl& declaration);

  // Of the holder that this expression reads, or empty.
  std::string key_of(const clang::Expr* expression) const;
  // By key: "function NAME", the key of another holder, or "unknown".
  llvm::json::Object as_json() const;

private:
  std::string key_of(const clang::ValueDecl* holder) const;
  std::string place_of(const clang::Decl& declaration) const;
  void give(const clang::ValueDecl* holder, const clang::Expr* value);
  void give_up(const clang::ValueDecl* holder);
  void see_call(const clang::FunctionDecl* callee, llvm::ArrayRef<const clang::Expr*> arguments);
  void see_aggregate(const clang::Expr& whole, llvm::ArrayRef<clang::Expr*> values);
  void see_name(const clang::Expr& use, const clang::ValueDecl* named);

  const clang::SourceManager& _sources;
  const llvm::StringSet<>& _skipped_words;
  std::set<const clang::Expr*> _understood; // names that are only read, assigned to or called
  std::map<std::string, std::set<std::string>> _given;
};

} // namespace flagcost::constructs
