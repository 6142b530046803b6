#pragma once

#include "base/support/enum_names.hpp"

#include <cstdint>

// What a variant breaks in one workload: its build, its tests or its run. Files are named from the
// top of the project's source, unless they lie outside the build.
namespace flagcost {

// What stopped a process. With `none`, it has only reported a failure.
enum class Check : std::uint8_t {
  none,
  fortify,
  canary,
  assertion, // of the C++ library
  ubsan,
  kcfi,
  dlopen, // it refused a library
  symbol, // the loader could not bind one
  hang,
  crash, // any other signal
  panic, // of Rust
};

constexpr auto enum_names(Check /*type*/) {
  return std::array{"none",   "fortify", "canary", "assertion", "ubsan", "kcfi",
                    "dlopen", "symbol",  "hang",   "crash",     "panic"};
}

struct StackFrame {
  std::string function;
  std::string file; // of its source; if that is not known, its program or library
  unsigned line = 0;

  bool operator==(const StackFrame&) const = default;
};

struct Cause {
  Check check = Check::none;
  std::string text;
  StackFrame place;   // the innermost one in the project's own source, if that is known
  std::string source; // the text of that line
  // It comes from a build in which the compiler may have given several checks one line.
  bool is_approximate = false;
  std::vector<StackFrame> stack; // the innermost call first
  std::string command;           // of the process

  // Writes "t.c:9", or less if less is known.
  std::string where() const {
    return place.line == 0
               ? place.file
               : fmt::format("{}{}:{}", is_approximate ? "near " : "", place.file, place.line);
  }
  // Writes "buffer overflow detected (t.c:9)".
  std::string summary() const {
    return where().empty() ? text : fmt::format("{} ({})", text, where());
  }
};

struct Breakage {
  std::string test; // is empty if the build fails
  Strings parts;    // of the variant, which together cause it; none if the variant is not a cause
  Cause cause;
};

// A test that fails, but not always and only under the variant.
struct UnsteadyTest {
  std::string test;
  unsigned runs = 0; // under the variant, and as many under its baseline
  unsigned failures = 0;
  unsigned baseline_failures = 0;
  Cause cause;
};

// A warning or an error of a compiler, an assembler or a linker.
struct Diagnostic {
  std::string option; // such as -Wunused-result, if it names one
  std::string file;
  unsigned line = 0;
  std::string text;
};

struct TestRecord {
  bool is_done = false;
  std::string harness; // is empty if the whole command is one test
  // These are of the first run. A baseline has all its tests there, and a variant only those that
  // its baseline passes.
  Strings passed;
  Strings not_run;
  std::vector<Breakage> failures; // a baseline's are blamed on nothing
  std::vector<UnsteadyTest> unsteady;
  std::vector<Cause>
      stray; // what stopped processes under this variant alone, though no test failed
  std::vector<Diagnostic> new_warnings;
  std::string passes_as;     // the largest part of a failing variant that was seen to pass
  unsigned extra_builds = 0; // to find parts and lines
};

} // namespace flagcost
