#include "libexec/constructs/pointers.hpp"

#include "libexec/constructs/findings.hpp"

#include <llvm/Support/FormatVariadic.h>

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

std::string PointerFlow::place_of(const clang::Decl& declaration) const {
  return llvm::formatv(
      "{0}", llvm::json::Value(range_of(declaration.getCanonicalDecl()->getLocation(), _sources)));
}

std::string PointerFlow::key_of(const clang::ValueDecl* holder) const {
  if (!holder || !holder->getType()->isFunctionPointerType()) {
    return "";
  }
  if (const auto* parameter = dyn_cast<clang::ParmVarDecl>(holder)) {
    const auto* function = dyn_cast<clang::FunctionDecl>(parameter->getDeclContext());
    if (!function) {
      return "";
    }
    const std::string number = " " + std::to_string(parameter->getFunctionScopeIndex());
    return (function->isExternallyVisible() ? "parameter " + function->getQualifiedNameAsString()
                                            : "local " + place_of(*function)) +
           number;
  }
  if (const auto* field = dyn_cast<clang::FieldDecl>(holder)) {
    // By its name alone, so that two definitions of one struct cannot hide each other's writes.
    return field->getParent()->isUnion() || _sources.isInSystemHeader(field->getLocation()) ||
                   field->getName().empty()
               ? ""
               : "field " + field->getParent()->getNameAsString() + "." + field->getNameAsString();
  }
  const auto* variable = dyn_cast<clang::VarDecl>(holder);
  if (!variable || _sources.isInSystemHeader(variable->getCanonicalDecl()->getLocation())) {
    return "";
  }
  return variable->isExternallyVisible()
             ? "global " + variable->getQualifiedNameAsString()
             : "local " + place_of(*variable) + variable->getNameAsString();
}

std::string PointerFlow::key_of(const clang::Expr* expression) const {
  return key_of(named_by(without_decoration(expression)));
}

void PointerFlow::give(const clang::ValueDecl* holder, const clang::Expr* value) {
  const std::string key = key_of(holder);
  if (key.empty() || !value) {
    return;
  }
  value = without_decoration(value);
  if (isa<clang::ImplicitValueInitExpr, clang::CXXDefaultInitExpr, clang::NoInitExpr>(value) ||
      (!value->isValueDependent() &&
       value->isNullPointerConstant(holder->getASTContext(),
                                    clang::Expr::NPC_NeverValueDependent))) {
    return;
  }
  if (const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(named_by(value))) {
    // The place tells overloads and static functions of one name apart.
    std::string name;
    llvm::raw_string_ostream stream(name);
    function->getNameForDiagnostic(stream, function->getASTContext().getPrintingPolicy(), true);
    _given[key].insert("function " + name + "\n" +
                       (function->isExternallyVisible()
                            ? function->getType().getCanonicalType().getAsString()
                            : place_of(*function)));
    return;
  }
  const std::string other = key_of(value);
  _given[key].insert(other.empty() ? "unknown" : other);
}

void PointerFlow::give_up(const clang::ValueDecl* holder) {
  if (const std::string key = key_of(holder); !key.empty()) {
    _given[key].insert("unknown");
  }
}

void PointerFlow::see_call(const clang::FunctionDecl* callee,
                           llvm::ArrayRef<const clang::Expr*> arguments) {
  for (unsigned i = 0; i < callee->getNumParams() && i < arguments.size(); ++i) {
    give(callee->getParamDecl(i), arguments[i]);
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
      give(field, values[index++]);
    }
  }
}

// Any other use may hand out its address.
void PointerFlow::see_name(const clang::Expr& use, const clang::ValueDecl* named) {
  if (_understood.contains(&use)) {
    return;
  }
  give_up(named);
  if (const auto* function = dyn_cast<clang::FunctionDecl>(named)) {
    for (const clang::ParmVarDecl* parameter : function->parameters()) {
      give_up(parameter);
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
      give(named_by(binary->getLHS()->IgnoreParens()), binary->getRHS());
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
  } else if (const auto* use = dyn_cast<clang::Expr>(&statement); use && named_by(use)) {
    see_name(*use, named_by(use));
  }
}

void PointerFlow::see(const clang::Decl& declaration) {
  // Code that Clang skipped may be what gcc compiled. It could name the holder, or its function or
  // struct.
  const auto is_in_skipped_code = [&](const clang::NamedDecl* named) {
    return named && named->getIdentifier() && _skipped_words.contains(named->getName());
  };
  if (const auto* holder = dyn_cast<clang::ValueDecl>(&declaration);
      holder && (is_in_skipped_code(holder) ||
                 is_in_skipped_code(dyn_cast<clang::NamedDecl>(holder->getDeclContext())))) {
    give_up(holder);
  }
  if (const auto* variable = dyn_cast<clang::VarDecl>(&declaration)) {
    give(variable, variable->getInit());
  } else if (const auto* field = dyn_cast<clang::FieldDecl>(&declaration)) {
    give(field, field->getInClassInitializer());
  } else if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&declaration)) {
    for (const clang::CXXCtorInitializer* initializer : constructor->inits()) {
      give(initializer->getAnyMember(), initializer->getInit());
    }
  }
  if (const auto* method = dyn_cast<clang::CXXMethodDecl>(&declaration);
      method && method->isVirtual()) {
    for (const clang::ParmVarDecl* parameter : method->parameters()) {
      give_up(parameter);
    }
  }
}

llvm::json::Object PointerFlow::as_json() const {
  llvm::json::Object all;
  for (const auto& [key, values] : _given) {
    all[key] = llvm::json::Array(values);
  }
  return all;
}

} // namespace flagcost::constructs
