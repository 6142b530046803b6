#include "libexec/constructs/findings.hpp"

#include <clang/AST/Attr.h>

namespace flagcost::constructs {
namespace {

// Whether no other declaration ends between the attribute and the function's name.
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

} // namespace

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
  // Only gcc has this one, so it is known by Clang's warning about it.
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

} // namespace flagcost::constructs
