#include "libexec/constructs/finder.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/Mangle.h>
#include <clang/AST/RecursiveASTVisitor.h>
#include <clang/Basic/FileManager.h>

namespace flagcost::constructs {
namespace {

// An attribute belongs to a function if no declaration ends between it and the function's name.
bool belongs_to(clang::SourceLocation attribute, const clang::FunctionDecl& function,
                const clang::SourceManager& sources) {
  const auto [file, start] = sources.getDecomposedExpansionLoc(attribute);
  const auto [own_file, name] = sources.getDecomposedExpansionLoc(function.getLocation());
  return file == own_file && sources.getBufferData(file)
                                     .slice(std::min(start, name), std::max(start, name))
                                     .find_first_of(";{}") == llvm::StringRef::npos;
}

bool keeps_indirect_branches(clang::SourceLocation attribute, const clang::SourceManager& sources) {
  const auto [file, start] = sources.getDecomposedSpellingLoc(attribute);
  const llvm::StringRef text = sources.getBufferData(file).substr(start).split(')').first;
  return text.contains("indirect_branch") && text.contains("\"keep\"");
}

// Returns the attributes that exempt a function from a mitigation, such as "naked".
std::vector<std::string> opt_outs_of(const clang::FunctionDecl& function,
                                     const std::vector<clang::SourceLocation>& unknown_attributes) {
  std::vector<std::string> found;
  if (function.hasAttr<clang::TargetClonesAttr>()) {
    found.emplace_back("target_clones");
  }
  if (function.hasAttr<clang::NakedAttr>()) {
    found.emplace_back("naked");
  }
  if (function.hasAttr<clang::NoStackProtectorAttr>()) {
    found.emplace_back("no_stack_protector");
  }
  if (const auto* thunks = function.getAttr<clang::FunctionReturnThunksAttr>();
      thunks && thunks->getThunkType() == clang::FunctionReturnThunksAttr::Kind::Keep) {
    found.emplace_back("function_return(\"keep\")");
  }
  // Only gcc has this attribute, so it is found through Clang's warning about it.
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  if (llvm::any_of(unknown_attributes, [&](clang::SourceLocation attribute) {
        return keeps_indirect_branches(attribute, sources) &&
               llvm::any_of(function.redecls(), [&](const clang::FunctionDecl* one) {
                 return belongs_to(attribute, *one, sources);
               });
      })) {
    found.emplace_back("indirect_branch(\"keep\")");
  }
  return found;
}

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
        add(ConstructKind::opt_out, function->getSourceRange(), attribute);
      }
    } else if (llvm::isa<clang::FileScopeAsmDecl>(declaration)) {
      add(ConstructKind::inline_asm, declaration->getSourceRange());
    }
    return true;
  }

  bool VisitStmt(const clang::Stmt* statement) {
    if (_function && _function->isTemplated()) { // only its instantiations are compiled
      return true;
    }
    _flow.see(*statement);
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) {
      add_call(*call);
    } else if (const auto* deletion = llvm::dyn_cast<clang::CXXDeleteExpr>(statement)) {
      add_deletion(*deletion);
    } else if (const auto* choice = llvm::dyn_cast<clang::SwitchStmt>(statement)) {
      add(ConstructKind::switch_statement, {choice->getSwitchLoc(), choice->getRParenLoc()});
    } else if (llvm::isa<clang::IndirectGotoStmt>(statement)) {
      add(ConstructKind::computed_goto, statement->getSourceRange());
    } else if (llvm::isa<clang::AsmStmt>(statement)) {
      add(ConstructKind::inline_asm, statement->getSourceRange());
    }
    return true;
  }

  explain::ParsedFile take() { return {std::move(_found), _flow.values()}; }

private:
  void add(ConstructKind kind, clang::SourceRange where, const std::string& detail = "",
           const std::string& callee = "") {
    if (where.isValid()) {
      const auto [file, range] = place_of(where, _sources);
      _found.push_back({range,
                        {file, range.first.first, range.first.second, kind, detail, callee},
                        place_of(_function ? _function->getSourceRange() : where, _sources).second,
                        _sources.isInSystemHeader(_sources.getExpansionLoc(where.getBegin()))});
    }
  }

  static bool calls_std_function(const clang::CXXMethodDecl& method) {
    const clang::CXXRecordDecl* owner = method.getParent();
    return method.getOverloadedOperator() == clang::OO_Call && owner->isInStdNamespace() &&
           owner->getName().ends_with("function");
  }

  void add_call(const clang::CallExpr& call) {
    const clang::Expr* callee = call.getCallee()->IgnoreParenImpCasts();
    const clang::FunctionDecl* direct = call.getDirectCallee();
    if (!direct) {
      if (!call.isTypeDependent() && !llvm::isa<clang::CXXPseudoDestructorExpr>(callee)) {
        const auto* pointer = llvm::dyn_cast_or_null<clang::NamedDecl>(call.getCalleeDecl());
        add(ConstructKind::function_pointer, call.getSourceRange(),
            pointer ? pointer->getNameAsString() : "", _flow.id_of(callee));
      }
      return;
    }
    const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(direct);
    const auto* member = llvm::dyn_cast<clang::MemberExpr>(callee);
    if (method && calls_std_function(*method)) {
      add(ConstructKind::std_function, call.getSourceRange());
    } else if (method && method->isVirtual() && !(member && member->hasQualifier())) {
      // Advice counts the implementations of the symbol. It cannot count those of a method that a
      // system header declares, since a library may have more.
      const bool countable = !llvm::isa<clang::CXXDestructorDecl>(method) &&
                             !method->isTemplated() &&
                             !_sources.isInSystemHeader(method->getLocation());
      add(ConstructKind::virtual_call, call.getSourceRange(), method->getQualifiedNameAsString(),
          countable ? _symbols.getName(method) : "");
    }
  }

  void add_deletion(const clang::CXXDeleteExpr& deletion) {
    const clang::QualType type = deletion.getDestroyedType();
    const clang::CXXRecordDecl* record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
    const clang::CXXDestructorDecl* destructor =
        record && record->hasDefinition() ? record->getDestructor() : nullptr;
    if (destructor && destructor->isVirtual()) {
      add(ConstructKind::virtual_call, deletion.getSourceRange(),
          destructor->getQualifiedNameAsString());
    }
  }

  const clang::SourceManager& _sources;
  const std::vector<clang::SourceLocation>& _unknown_attributes;
  clang::ASTNameGenerator _symbols;
  PointerFlow _flow;
  const clang::FunctionDecl* _function = nullptr;
  std::vector<explain::ParsedConstruct> _found;
};
// NOLINTEND(readability-identifier-naming)

} // namespace

std::pair<std::string, explain::SourceRange> place_of(clang::SourceRange range,
                                                      const clang::SourceManager& sources) {
  const clang::CharSourceRange used = sources.getExpansionRange(range);
  const clang::PresumedLoc first = sources.getPresumedLoc(used.getBegin());
  const clang::PresumedLoc last = sources.getPresumedLoc(used.getEnd());
  if (first.isInvalid() || last.isInvalid()) {
    return {};
  }
  llvm::SmallString<128> file(first.getFilename());
  sources.getFileManager().makeAbsolutePath(file);
  return {std::string(file),
          {{first.getLine(), first.getColumn()}, {last.getLine(), last.getColumn()}}};
}

explain::ParsedFile find_constructs(clang::ASTContext& context,
                                    const std::vector<clang::SourceLocation>& unknown_attributes,
                                    const llvm::StringSet<>& skipped_words) {
  Finder finder(context, unknown_attributes, skipped_words);
  finder.TraverseAST(context);
  explain::ParsedFile parsed = finder.take();
  parsed.items = find_items(context);
  return parsed;
}

} // namespace flagcost::constructs
