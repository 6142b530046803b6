#pragma once

#include "base/support/enum_names.hpp"

#include <cstdint>

// What `flagcost explain` found for one workload under one variant.
namespace flagcost {

// What an instruction was compiled from. docs/explain-and-tune.md describes each kind. If several
// constructs fit an instruction equally well, as in a macro, the kind that comes last here is
// shown.
enum class ConstructKind : std::uint8_t {
  assembly,
  code,
  computed_goto,
  function_pointer,
  indirect_call,
  indirect_jump,
  inline_asm,
  opt_out,
  plt_call,
  std_function,
  switch_statement,
  virtual_call,
  // What a memory-safety flag adds.
  assertion,
  canary,
  fortify,
  stack_probe,
  ubsan,
  zero_init,
};

constexpr auto enum_names(ConstructKind /*type*/) {
  return std::array{"assembly",      "code",          "computed-goto", "function-pointer",
                    "indirect-call", "indirect-jump", "inline-asm",    "opt-out",
                    "plt-call",      "std-function",  "switch",        "virtual-call",
                    "assertion",     "canary",        "fortify",       "stack-probe",
                    "ubsan",         "zero-init"};
}

// Whether sites of this kind are what the audit counts for the mitigation.
inline bool is_check_of(ConstructKind kind, std::string_view mitigation) {
  using enum ConstructKind;
  return (kind == assertion &&
          (mitigation == "glibcxx-assertions" || mitigation == "libcxx-hardening")) ||
         (kind == canary && mitigation == "stack-protector") ||
         (kind == fortify && mitigation.starts_with("fortify")) ||
         (kind == stack_probe && mitigation == "stack-clash") ||
         (kind == ubsan && mitigation.starts_with("ubsan-"));
}

// One way to exempt a site from its flag: a text to insert into a file.
struct SourceEdit {
  std::string tree; // the build's; the offset is for the copy of the file in there
  std::string file; // is relative to it
  std::size_t offset = 0;
  std::string text;
  std::string gives_up; // as a sentence without its full stop
  std::string keeps;    // likewise, if this is the only exemption

  auto operator<=>(const SourceEdit&) const = default;
};

// What is known of a site of a memory-safety flag.
struct CheckDetails {
  std::string flag;
  std::string part; // of the variant, if that is a set
  std::string variable;
  std::uint64_t bytes = 0;            // of the variable, or 0 if that is not known
  unsigned unvectorised_loop = 0;     // the line of a loop that only the baseline has vectorised
  std::vector<SourceEdit> exemptions; // the narrowest first; they are not stored
};

// A line of source, with the construct on it that is costly or unprotected.
struct AnnotatedLine {
  std::string file; // is relative if it lies in the source tree
  unsigned line = 0;
  unsigned column = 0;
  ConstructKind kind = ConstructKind::code;
  std::string detail; // what is called, or why the code is unprotected
  std::string text;   // the line as it is written
  double share = 0;   // its share of the added time
  std::string advice;
  CheckDetails check;
};

// Besides functions, the ranking lists the kernel, libraries that were not rebuilt, and the rest.
enum class CodeKind : std::uint8_t { function, kernel, library, remainder };

constexpr auto enum_names(CodeKind /*type*/) {
  return std::array{"function", "kernel", "library", "remainder"};
}

// One entry of the ranking.
struct FunctionCost {
  std::string name;
  CodeKind kind = CodeKind::function;
  double share = 0;            // its share of the added time; all shares add up to 1
  double share_error = 0;      // the standard error
  double baseline_seconds = 0; // CPU time per run
  double variant_seconds = 0;
  std::vector<AnnotatedLine> sites;

  // The part of `share` that no site accounts for.
  double unattributed() const {
    double rest = share;
    for (const auto& site : sites) {
      rest -= site.share;
    }
    return rest;
  }
};

struct Explanation {
  std::string workload;
  std::string variant;
  std::string baseline;
  bool sampled = false; // if false, functions have no shares, and rank by their indirect branches
  std::string summary;
  double baseline_seconds = 0; // CPU time per run
  double variant_seconds = 0;
  std::vector<FunctionCost> functions;
  std::vector<AnnotatedLine> unprotected;
  std::size_t files_parsed = 0;
  Strings files_failed;
  Strings notes;
  std::string result_file; // is set only in a report on several files

  std::string column() const {
    return result_file.empty() ? variant : variant + " (" + result_file + ")";
  }
};

} // namespace flagcost
