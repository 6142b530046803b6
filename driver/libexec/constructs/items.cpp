#include "libexec/constructs/finder.hpp"

#include <clang/AST/RecursiveASTVisitor.h>
#include <clang/Basic/Builtins.h>
#include <clang/Lex/Lexer.h>

namespace flagcost::constructs {
namespace {

using explain::SourceItem;

bool has_array(clang::QualType type) {
  const clang::RecordDecl* const record = type->getAsRecordDecl();
  return type->isArrayType() ||
         (record && llvm::any_of(record->fields(), [](const clang::FieldDecl* field) {
            return has_array(field->getType());
          }));
}

// A constructor need not give every member a value.
bool has_no_value(const clang::VarDecl& variable) {
  const auto* const construction =
      llvm::dyn_cast_or_null<clang::CXXConstructExpr>(variable.getInit());
  return !variable.hasInit() || (construction && !construction->requiresZeroInitialization());
}

// NOLINTBEGIN(readability-identifier-naming): the visitor finds its methods by these names
class ItemFinder : public clang::RecursiveASTVisitor<ItemFinder> {
public:
  explicit ItemFinder(clang::ASTContext& context)
      : _context(context), _sources(context.getSourceManager()) {}

  static bool shouldVisitTemplateInstantiations() { return true; }

  bool VisitFunctionDecl(const clang::FunctionDecl* function) {
    if (function->doesThisDeclarationHaveABody()) {
      // An attribute may stand before a macro such as INLINE, but not before one that has the name.
      const bool is_written =
          function->getLocation().isFileID() || function->getInnerLocStart().isFileID();
      add(SourceItem::Kind::function, function->getSourceRange(), function,
          is_written ? _sources.getExpansionLoc(function->getInnerLocStart())
                     : clang::SourceLocation());
    }
    return true;
  }

  // clang takes a lambda's attributes after its parameters, and gcc before its body.
  bool VisitLambdaExpr(const clang::LambdaExpr* lambda) {
    const clang::CXXMethodDecl* const function = lambda->getCallOperator();
    const clang::SourceLocation head = lambda->hasExplicitParameters()
                                           ? function->getFunctionTypeLoc().getRParenLoc()
                                           : lambda->getIntroducerRange().getEnd();
    if (SourceItem* const item =
            add(SourceItem::Kind::function, lambda->getSourceRange(), nullptr,
                clang::Lexer::getLocForEndOfToken(head, 0, _sources, _context.getLangOpts()))) {
      item->name = "the lambda on line " + std::to_string(item->place.first);
      item->gcc_attribute_offset = offset_for_attribute(lambda->getBody()->getBeginLoc());
    }
    return true;
  }

  bool VisitDeclStmt(const clang::DeclStmt* declaration) {
    _declared_alone = declaration->isSingleDecl() ? declaration->getSingleDecl() : nullptr;
    return true;
  }

  bool VisitVarDecl(const clang::VarDecl* variable) {
    const clang::QualType type = variable->getType();
    if (!variable->isLocalVarDecl() || !variable->hasLocalStorage() || type->isDependentType() ||
        type->isIncompleteType()) {
      return true;
    }
    if (SourceItem* const item = add(SourceItem::Kind::variable, variable->getSourceRange(),
                                     variable, place_for_attribute(*variable))) {
      item->bytes =
          type->isConstantSizeType()
              ? static_cast<std::uint64_t>(_context.getTypeSizeInChars(type).getQuantity())
              : 0;
      item->has_no_value = has_no_value(*variable);
      item->has_array = has_array(type);
      item->is_pointed_to = type->isRecordType();
      _variables[variable] = _items.size() - 1;
    }
    return true;
  }

  bool VisitCallExpr(const clang::CallExpr* call) {
    const unsigned callee = call->getBuiltinCallee();
    if (callee == clang::Builtin::BIalloca || callee == clang::Builtin::BI__builtin_alloca) {
      if (SourceItem* const item =
              add(SourceItem::Kind::variable, call->getSourceRange(), nullptr, {})) {
        item->name = "alloca";
        item->has_array = true;
      }
    }
    return true;
  }

  bool VisitUnaryOperator(const clang::UnaryOperator* operation) {
    const auto* const name =
        llvm::dyn_cast<clang::DeclRefExpr>(operation->getSubExpr()->IgnoreParens());
    if (operation->getOpcode() == clang::UO_AddrOf && name &&
        _variables.contains(name->getDecl())) {
      _items[_variables.at(name->getDecl())].is_pointed_to = true;
    }
    return true;
  }

  // A macro's `do ... while (0)` is no loop.
  bool VisitStmt(const clang::Stmt* statement) {
    const auto* const repetition = llvm::dyn_cast<clang::DoStmt>(statement);
    if (llvm::isa<clang::ForStmt, clang::WhileStmt, clang::CXXForRangeStmt>(statement) ||
        (repetition && !llvm::isa<clang::IntegerLiteral, clang::CXXBoolLiteralExpr>(
                           repetition->getCond()->IgnoreParenImpCasts()))) {
      add(SourceItem::Kind::loop, statement->getSourceRange(), nullptr, {});
    }
    return true;
  }

  std::vector<SourceItem> take() { return std::move(_items); }

private:
  // Behind its own declarator, an attribute leaves the other variables of the declaration alone. If
  // a macro such as ALIGNED(int x) writes that, or [[...]] follows it, the attribute goes before
  // the declaration.
  clang::SourceLocation place_for_attribute(const clang::VarDecl& variable) const {
    const clang::LangOptions& language = _context.getLangOpts();
    const clang::SourceLocation end = variable.clang::DeclaratorDecl::getSourceRange().getEnd();
    const auto next = clang::Lexer::findNextToken(end, _sources, language);
    if (variable.getLocation().isFileID() && next && !next->is(clang::tok::l_square)) {
      return clang::Lexer::getLocForEndOfToken(end, 0, _sources, language);
    }
    const clang::SourceLocation start = variable.getBeginLoc();
    const bool starts_macro =
        start.isFileID() || clang::Lexer::isAtStartOfMacroExpansion(start, _sources, language);
    return &variable == _declared_alone && starts_macro ? _sources.getExpansionLoc(start)
                                                        : clang::SourceLocation();
  }

  // Under #line, the file that a site names is not the one that has this offset.
  std::size_t offset_for_attribute(clang::SourceLocation place) const {
    const bool can_edit =
        place.isValid() && place.isFileID() &&
        _sources.getFilename(place) == _sources.getPresumedLoc(place).getFilename();
    return can_edit ? _sources.getFileOffset(place) + 1 : 0;
  }

  SourceItem* add(SourceItem::Kind kind, clang::SourceRange where, const clang::NamedDecl* named,
                  clang::SourceLocation attribute) {
    if (where.isInvalid() ||
        _sources.isInSystemHeader(_sources.getExpansionLoc(where.getBegin()))) {
      return nullptr;
    }
    const auto [file, range] = place_of(where, _sources);
    return &_items.emplace_back(SourceItem{
        .file = file,
        .range = range,
        .kind = kind,
        .name = named ? named->getNameAsString() : "",
        .place = named ? place_of(named->getLocation(), _sources).second.first : range.first,
        .attribute_offset = offset_for_attribute(attribute),
        .gcc_attribute_offset = offset_for_attribute(attribute)});
  }

  clang::ASTContext& _context;
  const clang::SourceManager& _sources;
  std::vector<SourceItem> _items;
  std::map<const clang::Decl*, std::size_t> _variables; // their places in `_items`
  const clang::Decl* _declared_alone = nullptr;         // by the latest declaration
};
// NOLINTEND(readability-identifier-naming)

} // namespace

std::vector<SourceItem> find_items(clang::ASTContext& context) {
  ItemFinder finder(context);
  finder.TraverseAST(context);
  return finder.take();
}

} // namespace flagcost::constructs
