// Parses one file and prints its constructs as JSON: flagcost-constructs FILE [COMPILER OPTION]...
// It is a separate program so that flagcost need not load Clang, and a crash costs only one file.

#include "base/support/installation.hpp"
#include "libexec/constructs/finder.hpp"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/PreprocessingRecord.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/Tooling.h>

namespace flagcost::constructs {
namespace {

// Notes the first error, as ClangTool's own status misses some, and the attributes that Clang
// ignores.
class DiagnosticCollector : public clang::DiagnosticConsumer {
public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    if (diagnostic.getID() == clang::diag::warn_unknown_attribute_ignored) {
      unknown_attributes.push_back(diagnostic.getLocation());
    } else if (level >= clang::DiagnosticsEngine::Error && first_error.empty()) {
      diagnostic.FormatDiagnostic(first_error);
    }
  }

  std::vector<clang::SourceLocation> unknown_attributes;
  llvm::SmallString<128> first_error;
};

// Returns the words in the project's code that #if and its relatives left out.
llvm::StringSet<> skipped_words(clang::ASTUnit& unit) {
  const auto is_letter = [](char one) {
    return clang::isAsciiIdentifierContinue(static_cast<unsigned char>(one));
  };
  const clang::SourceManager& sources = unit.getSourceManager();
  llvm::StringSet<> words;
  for (const clang::SourceRange range :
       unit.getPreprocessor().getPreprocessingRecord()->getSkippedRanges()) {
    llvm::StringRef text =
        sources.isInSystemHeader(range.getBegin())
            ? ""
            : clang::Lexer::getSourceText(clang::CharSourceRange::getCharRange(range), sources,
                                          unit.getLangOpts());
    for (text = text.drop_until(is_letter); !text.empty();
         text = text.drop_while(is_letter).drop_until(is_letter)) {
      words.insert(text.take_while(is_letter));
    }
  }
  return words;
}

// The folder of Clang's own headers. The tarball brings them along.
std::string clang_resources() {
  const fs::path bundled = own_program().parent_path() / "../../lib/flagcost/clang";
  return fs::exists(bundled) ? bundled.string() : FLAGCOST_CLANG_RESOURCES;
}

int print_constructs(const std::string& file, std::vector<std::string> options) {
  options.insert(options.end(),
                 {"-resource-dir", clang_resources(), "-Wno-everything", "-Wunknown-attributes",
                  "-Xclang", "-detailed-preprocessing-record"});
  const clang::tooling::FixedCompilationDatabase commands(".", options);
  clang::tooling::ClangTool tool(commands, {file});
  DiagnosticCollector diagnostics;
  tool.setDiagnosticConsumer(&diagnostics);
  std::vector<std::unique_ptr<clang::ASTUnit>> units;
  tool.buildASTs(units);
  if (!diagnostics.first_error.empty() || units.size() != 1) {
    llvm::errs() << "error: "
                 << (diagnostics.first_error.empty() ? "Clang cannot parse this kind of file"
                                                     : diagnostics.first_error.c_str())
                 << '\n';
    return 1;
  }
  clang::ASTUnit& unit = *units.front();
  const nlohmann::json parsed =
      find_constructs(unit.getASTContext(), diagnostics.unknown_attributes, skipped_words(unit));
  llvm::outs() << parsed.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return 0;
}

} // namespace
} // namespace flagcost::constructs

int main(int argc, char** argv) {
  if (argc < 2) {
    llvm::errs() << "flagcost-constructs is started by flagcost, not by hand\n";
    return 2;
  }
  return flagcost::constructs::print_constructs(argv[1], {argv + 2, argv + argc});
}
