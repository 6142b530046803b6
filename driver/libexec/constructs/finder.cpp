#include "libexec/constructs/findings.hpp"
#include "libexec/constructs/pointers.hpp"

#include <clang/AST/Mangle.h>
#include <clang/AST/RecursiveASTVisitor.h>
#include <clang/Basic/FileManager.h>

namespace flagcost::constructs {
namespace {

// NOLINTBEGIN(readability-identifier-naming): the visitor finds its methods by these names
class Finder : public clang::RecursiveASTVisitor<Finder> {
public:
  Finder(clang::ASTContext& context, const std::vector<clang::SourceLocation>& unknown_attributes,
         const llvm::StringSet<>& skipped_words)
      : _sources(context.getSourceManager()), _unknown_attributes(unknown_attributes),
        _symbols(context), _flow(context, skipped_words) {}

  static bool shouldVisitTemplateInstantiations() { return true; }
  static bool shouldVisitImplicitCode() { return true; }

  bool TraverseDecl(clang::Decl* declaration) {
    const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(declaration);
    const clang::FunctionDecl* outer = std::exchange(_function, function ? function : _function);
    const bool result = RecursiveASTVisitor::TraverseDecl(declaration);
    _function = outer;
    return result;
  }

  bool VisitDecl(const clang::Decl* declaration) {
    if (!declaration->isTemplated()) {
      _flow.see(*declaration);
    }
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (function && function->doesThisDeclarationHaveABody()) {
      for (const std::string& attribute : opt_outs_of(*function, _unknown_attributes)) {
        add("opt-out", function->getSourceRange(), attribute);
      }
    } else if (llvm::isa<clang::FileScopeAsmDecl>(declaration)) {
      add("inline-asm", declaration->getSourceRange());
    }
    return true;
  }

  bool VisitStmt(const clang::Stmt* statement) {
    if (_function && _function->isTemplated()) { // its instantiations are what is compiled
      return true;
    }
    _flow.see(*statement);
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) {
      add_call(*call);
    } else if (const auto* deletion = llvm::dyn_cast<clang::CXXDeleteExpr>(statement)) {
      add_deletion(*deletion);
    } else if (const auto* choice = llvm::dyn_cast<clang::SwitchStmt>(statement)) {
      add("switch", {choice->getSwitchLoc(), choice->getRParenLoc()});
    } else if (llvm::isa<clang::IndirectGotoStmt>(statement)) {
      add("computed-goto", statement->getSourceRange());
    } else if (llvm::isa<clang::AsmStmt>(statement)) {
      add("inline-asm", statement->getSourceRange());
    }
    return true;
  }

  llvm::json::Object take() {
    return llvm::json::Object{{"constructs", std::move(_found)}, {"pointers", _flow.as_json()}};
  }

private:
  // `key` is the symbol of a virtual method, or the holder of a function pointer.
  void add(const char* kind, clang::SourceRange range, const std::string& detail = "",
           const std::string& key = "") {
    if (range.isValid()) {
      _found.push_back(llvm::json::Object{
          {"kind", kind},
          {"range", range_of(range, _sources)},
          {"function", range_of(_function ? _function->getSourceRange() : range, _sources)},
          {"system", _sources.isInSystemHeader(_sources.getExpansionLoc(range.getBegin()))},
          {"detail", detail},
          {"key", key}});
    }
  }

  static bool is_of_std_function(const clang::CXXMethodDecl& method) {
    const clang::CXXRecordDecl* owner = method.getParent();
    return method.getOverloadedOperator() == clang::OO_Call && owner->isInStdNamespace() &&
           owner->getName().ends_with("function");
  }

  void add_call(const clang::CallExpr& call) {
    const clang::Expr* callee = call.getCallee()->IgnoreParenImpCasts();
    const clang::FunctionDecl* direct = call.getDirectCallee();
    if (!direct) {
      if (!call.isTypeDependent() && !llvm::isa<clang::CXXPseudoDestructorExpr>(callee)) {
        const auto* holder = llvm::dyn_cast_or_null<clang::NamedDecl>(call.getCalleeDecl());
        add("function-pointer", call.getSourceRange(), holder ? holder->getNameAsString() : "",
            _flow.key_of(callee));
      }
      return;
    }
    const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(direct);
    const auto* member = llvm::dyn_cast<clang::MemberExpr>(callee);
    if (method && is_of_std_function(*method)) {
      add("std-function", call.getSourceRange());
    } else if (method && method->isVirtual() && !(member && member->hasQualifier())) {
      // A library may implement what a system header declares.
      const bool countable = !llvm::isa<clang::CXXDestructorDecl>(method) &&
                             !method->isTemplated() &&
                             !_sources.isInSystemHeader(method->getLocation());
      add("virtual-call", call.getSourceRange(), method->getQualifiedNameAsString(),
          countable ? _symbols.getName(method) : "");
    }
  }

  void add_deletion(const clang::CXXDeleteExpr& deletion) {
    const clang::QualType type = deletion.getDestroyedType();
    const clang::CXXRecordDecl* record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
    const clang::CXXDestructorDecl* destructor =
        record && record->hasDefinition() ? record->getDestructor() : nullptr;
    if (destructor && destructor->isVirtual()) {
      add("virtual-call", deletion.getSourceRange(), destructor->getQualifiedNameAsString());
    }
  }

  const clang::SourceManager& _sources;
  const std::vector<clang::SourceLocation>& _unknown_attributes;
  clang::ASTNameGenerator _symbols;
  PointerFlow _flow;
  const clang::FunctionDecl* _function = nullptr;
  llvm::json::Array _found;
};
// NOLINTEND(readability-identifier-naming)

} // namespace

llvm::json::Array range_of(clang::SourceRange range, const clang::SourceManager& sources) {
  // As in line tables: where a macro is used, and as #line has it.
  const clang::CharSourceRange used = sources.getExpansionRange(range);
  const clang::PresumedLoc first = sources.getPresumedLoc(used.getBegin());
  const clang::PresumedLoc last = sources.getPresumedLoc(used.getEnd());
  if (first.isInvalid() || last.isInvalid()) {
    return llvm::json::Array{"", 0, 0, 0, 0};
  }
  llvm::SmallString<128> file(first.getFilename());
  sources.getFileManager().makeAbsolutePath(file);
  const std::string name(file);
  return llvm::json::Array{llvm::json::isUTF8(name) ? name : llvm::json::fixUTF8(name),
                           first.getLine(), first.getColumn(), last.getLine(), last.getColumn()};
}

llvm::json::Object find_constructs(clang::ASTContext& context,
                                   const std::vector<clang::SourceLocation>& unknown_attributes,
                                   const llvm::StringSet<>& skipped_words) {
  Finder finder(context, unknown_attributes, skipped_words);
  finder.TraverseAST(context);
  return finder.take();
}

} // namespace flagcost::constructs
