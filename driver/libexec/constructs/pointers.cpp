#include "libexec/constructs/finder.hpp"

namespace flagcost::constructs {
namespace {

using llvm::dyn_cast;
using llvm::isa;

const clang::ValueDecl* named_by(const clang::Expr* expression) {
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(expression)) {
    return reference->getDecl();
  }
  const auto* member = dyn_cast<clang::MemberExpr>(expression);
  return member ? member->getMemberDecl() : nullptr;
}

// `&f` and `*p` mean the same function as `f` and `p`.
const clang::Expr* without_decoration(const clang::Expr* expression) {
  for (;;) {
    expression = expression->IgnoreParenCasts();
    const auto* unary = dyn_cast<clang::UnaryOperator>(expression);
    if (!unary ||
        !(unary->getType()->isFunctionType() || unary->getSubExpr()->getType()->isFunctionType())) {
      return expression;
    }
    expression = unary->getSubExpr();
  }
}

} // namespace

// What has no name outside its file is identified by the place of its first declaration.
std::string PointerFlow::local_id_of(const clang::Decl& declaration) const {
  const auto [file, range] = place_of(declaration.getCanonicalDecl()->getLocation(), _sources);
  return fmt::format("{}{}:{}:{}:", explain::local_pointer_prefix, file, range.first.first,
                     range.first.second);
}

std::string PointerFlow::id_of(const clang::ValueDecl* pointer) const {
  if (!pointer || !pointer->getType()->isFunctionPointerType()) {
    return "";
  }
  if (const auto* parameter = dyn_cast<clang::ParmVarDecl>(pointer)) {
    const auto* function = dyn_cast<clang::FunctionDecl>(parameter->getDeclContext());
    if (!function) {
      return "";
    }
    const std::string number = " " + std::to_string(parameter->getFunctionScopeIndex());
    return (function->isExternallyVisible() ? "parameter " + function->getQualifiedNameAsString()
                                            : local_id_of(*function)) +
           number;
  }
  if (const auto* field = dyn_cast<clang::FieldDecl>(pointer)) {
    // A field's id has only names in it, so that writes through all definitions of a struct count.
    return field->getParent()->isUnion() || _sources.isInSystemHeader(field->getLocation()) ||
                   field->getName().empty()
               ? ""
               : "field " + field->getParent()->getNameAsString() + "." + field->getNameAsString();
  }
  const auto* variable = dyn_cast<clang::VarDecl>(pointer);
  if (!variable || _sources.isInSystemHeader(variable->getCanonicalDecl()->getLocation())) {
    return "";
  }
  return variable->isExternallyVisible() ? "global " + variable->getQualifiedNameAsString()
                                         : local_id_of(*variable) + variable->getNameAsString();
}

std::string PointerFlow::id_of(const clang::Expr* expression) const {
  return id_of(named_by(without_decoration(expression)));
}

void PointerFlow::assign(const clang::ValueDecl* pointer, const clang::Expr* value) {
  const std::string id = id_of(pointer);
  if (id.empty() || !value) {
    return;
  }
  value = without_decoration(value);
  if (isa<clang::ImplicitValueInitExpr, clang::CXXDefaultInitExpr, clang::NoInitExpr>(value) ||
      (!value->isValueDependent() &&
       value->isNullPointerConstant(pointer->getASTContext(),
                                    clang::Expr::NPC_NeverValueDependent))) {
    return;
  }
  if (const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(named_by(value))) {
    // The type tells overloads apart, and the place tells static functions of one name apart.
    std::string name;
    llvm::raw_string_ostream stream(name);
    function->getNameForDiagnostic(stream, function->getASTContext().getPrintingPolicy(), true);
    _values[id].insert({function->isExternallyVisible()
                            ? function->getType().getCanonicalType().getAsString()
                            : local_id_of(*function),
                        name});
  } else {
    _values[id].insert({id_of(value)}); // is unknown unless the value is a tracked pointer
  }
}

void PointerFlow::assign_unknown(const clang::ValueDecl* pointer) {
  if (const std::string id = id_of(pointer); !id.empty()) {
    _values[id].emplace();
  }
}

// This is for a function that may be called in ways that are not seen.
void PointerFlow::assign_unknown_arguments(const clang::FunctionDecl& function) {
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    assign_unknown(parameter);
  }
}

void PointerFlow::see_call(const clang::FunctionDecl* callee,
                           llvm::ArrayRef<const clang::Expr*> arguments) {
  for (unsigned i = 0; i < callee->getNumParams() && i < arguments.size(); ++i) {
    assign(callee->getParamDecl(i), arguments[i]);
  }
}

void PointerFlow::see_aggregate(const clang::Expr& whole, llvm::ArrayRef<clang::Expr*> values) {
  const clang::RecordDecl* record =
      whole.getType().isNull() ? nullptr : whole.getType()->getAsRecordDecl();
  if (!record || record->isUnion()) {
    return;
  }
  const auto* with_bases = dyn_cast<clang::CXXRecordDecl>(record);
  std::size_t index = with_bases && with_bases->hasDefinition() ? with_bases->getNumBases() : 0;
  for (const clang::FieldDecl* field : record->fields()) {
    if (!field->isUnnamedBitField() && index < values.size()) {
      assign(field, values[index++]);
    }
  }
}

void PointerFlow::see(const clang::Stmt& statement) {
  if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&statement)) {
    if (cast->getCastKind() == clang::CK_LValueToRValue) {
      _understood.insert(cast->getSubExpr()->IgnoreParens());
    }
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&statement)) {
    if (binary->getOpcode() == clang::BO_Assign) {
      _understood.insert(binary->getLHS()->IgnoreParens());
      assign(named_by(binary->getLHS()->IgnoreParens()), binary->getRHS());
    }
  } else if (const auto* call = dyn_cast<clang::CallExpr>(&statement)) {
    // An operator's arguments start with its object, so its name is left as an unknown use.
    if (call->getDirectCallee() && !isa<clang::CXXOperatorCallExpr>(call)) {
      _understood.insert(call->getCallee()->IgnoreParenImpCasts());
      see_call(call->getDirectCallee(), {call->getArgs(), call->getNumArgs()});
    }
  } else if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(&statement)) {
    see_call(construction->getConstructor(), {construction->getArgs(), construction->getNumArgs()});
  } else if (const auto* list = dyn_cast<clang::InitListExpr>(&statement)) {
    const clang::InitListExpr* meant = list->isSemanticForm() ? list : list->getSemanticForm();
    see_aggregate(*meant, meant->inits());
  } else if (const auto* parenthesised = dyn_cast<clang::CXXParenListInitExpr>(&statement)) {
    see_aggregate(*parenthesised, parenthesised->getInitExprs());
  } else if (const auto* use = dyn_cast<clang::Expr>(&statement);
             use && named_by(use) && !_understood.contains(use)) {
    // Any other use of a name may take the address of the pointer or function.
    assign_unknown(named_by(use));
    if (const auto* function = dyn_cast<clang::FunctionDecl>(named_by(use))) {
      assign_unknown_arguments(*function);
    }
  }
}

void PointerFlow::see(const clang::Decl& declaration) {
  // Code that Clang skipped may be what gcc compiled. It could assign to a pointer if it names
  // the pointer, or the function or struct that the pointer belongs to.
  const auto is_in_skipped_code = [&](const clang::NamedDecl* named) {
    return named && named->getIdentifier() && _skipped_words.contains(named->getName());
  };
  if (const auto* pointer = dyn_cast<clang::ValueDecl>(&declaration);
      pointer && (is_in_skipped_code(pointer) ||
                  is_in_skipped_code(dyn_cast<clang::NamedDecl>(pointer->getDeclContext())))) {
    assign_unknown(pointer);
  }
  if (const auto* variable = dyn_cast<clang::VarDecl>(&declaration)) {
    assign(variable, variable->getInit());
  } else if (const auto* field = dyn_cast<clang::FieldDecl>(&declaration)) {
    assign(field, field->getInClassInitializer());
  } else if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&declaration)) {
    for (const clang::CXXCtorInitializer* initializer : constructor->inits()) {
      assign(initializer->getAnyMember(), initializer->getInit());
    }
  }
  if (const auto* method = dyn_cast<clang::CXXMethodDecl>(&declaration);
      method && method->isVirtual()) {
    assign_unknown_arguments(*method);
  }
}

} // namespace flagcost::constructs
