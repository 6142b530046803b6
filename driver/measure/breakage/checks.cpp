#include "measure/breakage/checks.hpp"

#include "audit/binary/body.hpp"
#include "base/recipe/options.hpp"
#include "base/support/pattern.hpp"
#include "build/shim/setup.hpp"

#include <csignal>
#include <cstring>

namespace flagcost::breakage {
namespace {

constexpr std::string_view unique_traps = "-ubsan-unique-traps";

// clang traps with the instruction ud1, whose operand is the number of the check.
std::optional<std::string> clang_trap_in(std::string_view code) {
  using enum binary::Check;
  static const std::map<binary::Check, std::string> checks{
      {add_overflow, "signed overflow in an addition"},
      {unreachable, "unreachable code was reached"},
      {cfi, "a call or cast of the wrong type (CFI)"},
      {division, "overflow in a division, or a division by zero"},
      {missing_return, "the end of a function that must return a value"},
      {mul_overflow, "signed overflow in a multiplication"},
      {negate_overflow, "signed overflow in a negation"},
      {out_of_bounds, "an index out of bounds"},
      {pointer_overflow, "pointer overflow"},
      {shift, "a shift out of range"},
      {sub_overflow, "signed overflow in a subtraction"},
      {type_mismatch, "an object too small for its access, or a null or misaligned pointer"}};
  if (!code.starts_with("\x67\x0f\xb9") || code.size() < 5) {
    return std::nullopt;
  }
  const auto found = checks.find(static_cast<binary::Check>(code[3] == 0 ? 0 : code[4]));
  return found == checks.end() ? std::nullopt : std::optional(found->second);
}

// Returns the function of the C++ library that the project has called, if the stack starts in one.
std::string library_function_in(const Cause& cause) {
  std::string function;
  for (const StackFrame& frame : cause.stack) {
    if (frame == cause.place) {
      break;
    }
    if (contains(frame.file, "/c++/") || frame.function.starts_with("std::")) {
      function = contains(frame.function, "assert") || contains(frame.function, "abort")
                     ? function
                     : frame.function;
    }
  }
  return function.empty() ? "" : " in " + function;
}

void name_trap(Cause& cause, const Incident& incident, const Strings& flags) {
  const Strings sanitizers = filtered(recipe::single_options(flags), [](const std::string& flag) {
    return flag.starts_with("-fsanitize=") && flag != "-fsanitize=kcfi";
  });
  const auto clang_trap =
      contains(flags, unique_traps) ? std::nullopt : clang_trap_in(incident.code);
  const bool is_trap =
      incident.code.starts_with("\x0f\x0b") || incident.code.starts_with("\x67\x0f\xb9");
  const bool is_in_libcxx = !cause.stack.empty() && contains(cause.stack.front().file, "/c++/v1/");
  // kCFI adds the hash before the target to its own, and jumps over the trap if they cancel.
  if (is_trap && incident.code_before.ends_with("\x74\x02") && contains(flags, "-fsanitize=kcfi") &&
      contains(incident.code_before, "\x03")) {
    cause.check = Check::kcfi;
    cause.text =
        "kCFI trapped: the function that is called has another type, or was built without kCFI";
  } else if (clang_trap) {
    cause.check = Check::ubsan;
    cause.text = "UBSan trapped: " + *clang_trap;
  } else if (is_trap && is_in_libcxx && (sanitizers.empty() || incident.code.starts_with("\x0f"))) {
    cause.check = Check::assertion;
    cause.text = "an assertion of libc++ failed" + library_function_in(cause);
  } else if (is_trap && !sanitizers.empty()) {
    cause.check = Check::ubsan;
    cause.text = "UBSan trapped under " + join(sanitizers, " ");
  }
}

void name_abort(Cause& cause, const Incident& incident) {
  static const Pattern of_glibc(R"(\*\*\* (.+?) \*\*\*)");
  static const Pattern of_library(R"(/c\+\+/.*: ([Aa]ssertion .* failed(?:: .*)?))");
  static const Pattern of_assert(R"((Assertion `.*' failed))");
  constexpr std::size_t longest = 300;
  const Strings words = distinct(
      transformed(lines(incident.last_words), [](auto& line) { return std::string(trim(line)); }));
  if (words.empty()) {
    return;
  }
  const std::string& last = words.back();
  if (const auto message = of_glibc.find(last, 1)) {
    cause.check = contains(last, "stack smashing") ? Check::canary : Check::fortify;
    cause.text = *message;
  } else if (const auto assertion = of_library.find(last, 1)) {
    cause.check = Check::assertion;
    cause.text = fmt::format("{}{}", *assertion, library_function_in(cause));
  } else if (last.starts_with("ubsan: ")) {
    cause.check = Check::ubsan;
    cause.text = last.substr(0, last.find(" by 0x"));
  } else if (last.starts_with("what():") && words.size() > 1) {
    cause.text = fmt::format("{}: {}", words.end()[-2], trim(last.substr(std::strlen("what():"))));
  } else {
    cause.text = "aborted: " + std::string(of_assert.find(last, 1).value_or(last));
  }
  cause.text = cause.text.substr(0, longest);
}

struct Sign {
  Check check = Check::none; // if none, any check will do
  std::string_view text;     // within the cause's
  Suspect suspect;
};

constexpr std::array<Sign, 28> signs{{
    {Check::fortify, "", {"_FORTIFY_SOURCE", true}},
    {Check::canary, "", {"-fstack-protector", true}},
    {Check::assertion, "", {"_GLIBCXX_", true}},
    {Check::assertion, "", {"_LIBCPP_", true}},
    {Check::kcfi, "", {"=kcfi", true}},
    {Check::panic, " with overflow", {"-Coverflow-checks"}},
    {Check::symbol, "", {"-z,now"}},
    {Check::symbol, "", {"--as-needed"}},
    {Check::none, "cannot be dlopen()ed", {"nodlopen", true}},
    {Check::ubsan, "(CFI)", {"=cfi", true}},
    {Check::ubsan, "overflow in", {"-overflow"}},
    {Check::ubsan, "out of bounds", {"=bounds"}},
    {Check::ubsan, "too small", {"=object-size"}},
    {Check::ubsan, "-overflow", {"-overflow"}},
    {Check::ubsan, "", {"-fsanitize="}},
    {Check::none, "[-Wunused-result]", {"_FORTIFY_SOURCE"}},
    {Check::none, "[-Wstringop-", {"_FORTIFY_SOURCE"}},
    {Check::none, "[-Wformat-", {"_FORTIFY_SOURCE"}},
    {Check::none, "_chk", {"_FORTIFY_SOURCE"}},
    {Check::none, "FORTIFY", {"_FORTIFY_SOURCE"}},
    {Check::none, "__stack_chk", {"-fstack-protector"}},
    {Check::none, "[-Wstack-protector]", {"-fstack-protector"}},
    {Check::none, "auto-var-init", {"auto-var-init"}},
    {Check::none, "cf-protection", {"cf-protection"}},
    {Check::none, "recompile with -fPI", {"-pie"}},
    {Check::none, "DSO missing", {"--no-copy-dt-needed"}},
    {Check::none, "undefined reference", {"--as-needed"}},
    {Check::none, "executable stack", {"noexecstack"}},
}};

} // namespace

void name_check(Cause& cause, const Incident& incident, const Strings& flags, bool refuses_dlopen) {
  const std::string library = fs::path(incident.library.file).filename();
  if (incident.kind == Incident::Kind::hang) {
    cause.check = Check::hang;
    cause.text = "it hangs";
  } else if (incident.kind == Incident::Kind::signal) {
    cause.check = Check::crash;
    cause.text =
        fmt::format("{} (SIG{})", sigdescr_np(incident.signal), sigabbrev_np(incident.signal));
    if (incident.signal == SIGABRT) {
      name_abort(cause, incident);
    } else if (incident.signal == SIGILL) {
      name_trap(cause, incident, flags);
    }
  } else if (incident.kind == Incident::Kind::refused_library && refuses_dlopen) {
    cause.check = Check::dlopen;
    cause.text = library + " cannot be dlopen()ed, as it is linked with -z nodlopen";
  } else if (!incident.symbol.empty()) {
    cause.check = Check::symbol;
    cause.text = fmt::format("{} cannot be loaded: undefined symbol {}", library, incident.symbol);
  } else {
    cause.check = Check::dlopen;
    cause.text = "dlopen refused " + library;
  }
}

std::vector<Suspect> suspects_for(const Cause& cause) {
  return transformed(filtered(signs,
                              [&](const Sign& sign) {
                                return (sign.check == Check::none || sign.check == cause.check) &&
                                       contains(cause.text, sign.text);
                              }),
                     &Sign::suspect);
}

// With any optimisation, clang's front end gives all of UBSan's checks in a function one trap. But
// without it there is no check of an object's size. Warnings must not fail such a build.
Strings flags_for_exact_lines(const Cause& cause, const recipe::Dialect& dialect) {
  if (cause.check == Check::panic) { // it has printed its line
    return {};
  }
  Strings flags{shim::line_tables_flag, "-w", "-fno-optimize-sibling-calls"};
  const bool is_ubsan = cause.check == Check::ubsan;
  const bool needs_optimiser = contains(cause.text, "object") || contains(cause.text, "mismatch");
  if (dialect.family != "clang") {
    append(flags, {"-fno-crossjumping", "-fno-tree-tail-merge", "-fno-ipa-icf"});
  } else if (is_ubsan && !needs_optimiser) {
    flags.emplace_back("-O0");
  } else {
    append(flags, {"-mllvm", "-enable-tail-merge=false", "-mllvm", "-simplifycfg-sink-common=false",
                   "-mllvm", "-simplifycfg-hoist-common=false"});
    if (is_ubsan && dialect.major_version >= 18) {
      append(flags, dialect.major_version >= 20 ? Strings{"-fno-sanitize-merge"}
                                                : Strings{"-mllvm", std::string(unique_traps)});
    }
  }
  return flags;
}

} // namespace flagcost::breakage
